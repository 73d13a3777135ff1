"""The database schema, as the steps that build it. Format N is the first N of `MIGRATIONS`.

To change the tables, or the JSON in them, add an entry. Never edit a released one. A step is SQL,
or a function for what SQL cannot say in both databases. In the SQL, `{serial}` is a key that only
grows, and `{clustered}` stores a table in its own index. A `CREATE FUNCTION` runs only on
PostgreSQL. Text that a script chose is always stored as ASCII JSON. An index starts with its most
selective column, since most databases hold a single world.

Migration 2 creates the two functions that `optimistic_commit.py` calls:

- `gs_version` gives the current version of something that a draft read. A row's version is its
  `xmin`, which every write changes, even a repair by hand.
- `gs_commit` takes the world's lock in shared mode, and then the draft's locks in the order given.
  Only then does it check the versions, so it sees every earlier commit. If a check fails, it
  returns the indexes of the failed ones and writes nothing. Writes that all commits share (source
  counts, letters, mail and the log) come last, under one lock, so that they are numbered in the
  order of the commits.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any

SOURCES_NEEDED = "GS001"

_VERSION = """
CREATE FUNCTION gs_version(w text, kind text, key text) RETURNS text LANGUAGE plpgsql
STABLE AS $$
DECLARE lines text;
BEGIN
    IF kind = 'sheet' THEN
        RETURN (SELECT xmin::text FROM gs_sheets WHERE owner = key AND world = w);
    ELSIF kind = 'run' THEN
        RETURN (SELECT xmin::text FROM gs_runs WHERE id = key AND world = w);
    ELSIF kind = 'caller' THEN
        SELECT string_agg(id, E'\\n' ORDER BY id COLLATE "C") INTO lines
        FROM gs_runs WHERE caller = key AND world = w;
    ELSIF kind = 'addressee' THEN
        SELECT string_agg(id, E'\\n' ORDER BY id COLLATE "C") INTO lines
        FROM gs_runs WHERE addressee = key AND world = w;
    ELSIF kind = 'id' THEN
        SELECT id || E'\\n' || name INTO lines FROM gs_characters WHERE id = key AND world = w;
    ELSIF kind = 'name' THEN
        SELECT id || E'\\n' || name INTO lines
        FROM gs_characters WHERE loose_name = key AND world = w;
    ELSE
        SELECT string_agg(id || E'\\n' || name, E'\\n' ORDER BY number) INTO lines
        FROM gs_characters WHERE world = w
            AND place = (SELECT place FROM gs_characters WHERE id = key AND world = w);
    END IF;
    RETURN encode(sha256(convert_to(lines, 'UTF8')), 'hex');
END $$"""

_COMMIT = f"""
CREATE FUNCTION gs_commit(w text, number_of_world bigint, draft jsonb) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    space int := number_of_world & 2147483647;
    x jsonb; failed text := ''; text_of text; left_over bigint;
BEGIN
    PERFORM pg_advisory_xact_lock_shared(number_of_world);
    PERFORM CASE WHEN (one->1)::boolean THEN pg_advisory_xact_lock(space, (one->0)::int)
        ELSE pg_advisory_xact_lock_shared(space, (one->0)::int) END
    FROM jsonb_array_elements(draft->'locks') AS one;
    SELECT string_agg((n - 1)::text, ' ') INTO failed
    FROM jsonb_array_elements(draft->'checks') WITH ORDINALITY AS checks (one, n)
    WHERE gs_version(w, one->>0, one->>1) IS DISTINCT FROM one->>2;
    IF failed IS NOT NULL THEN
        RETURN 'changed ' || failed;
    END IF;

    FOR i IN 0 .. jsonb_array_length(draft->'writes') - 1 LOOP
        x := draft->'writes'->i;
        CASE x->>0
        WHEN 'sheet' THEN
            INSERT INTO gs_sheets VALUES (w, x->>1, x->>2)
            ON CONFLICT (owner, world) DO UPDATE SET body = excluded.body;
        WHEN 'add run' THEN
            INSERT INTO gs_runs (world, id, caller, addressee, deadline, program, prompt, record)
            VALUES (w, x->>1, x->>2, x->>3, (x->>4)::float8, x->>5, x->>6, x->>7);
        WHEN 'change run' THEN
            UPDATE gs_runs SET number = DEFAULT, caller = x->>2, addressee = x->>3,
                deadline = (x->>4)::float8, program = x->>5, prompt = x->>6, record = x->>7
            WHERE id = x->>1 AND world = w;
        WHEN 'remove run' THEN
            DELETE FROM gs_runs WHERE id = x->>1 AND world = w;
        WHEN 'remove letter' THEN
            DELETE FROM gs_letters WHERE id = x->>1 AND world = w;
        WHEN 'take turns' THEN
            PERFORM pg_advisory_xact_lock(space, 0);
        WHEN 'letter' THEN
            INSERT INTO gs_letters (world, id, sent, body) VALUES (w, x->>1, (x->>2)::float8, x->>3)
            ON CONFLICT (id, world) DO UPDATE SET sent = excluded.sent, body = excluded.body;
        WHEN 'mail' THEN
            IF EXISTS (SELECT FROM gs_readers WHERE world = w) THEN
                INSERT INTO gs_mail (world, addressee, sent, body, place)
                VALUES (w, x->>1, (x->>2)::float8, x->>3,
                    (SELECT place FROM gs_characters WHERE id = x->>4 AND world = w));
                PERFORM pg_notify('gs_' || number_of_world, '');
            END IF;
        WHEN 'log sources' THEN
            INSERT INTO gs_log_sources VALUES (w, x->>1, (x->>2)::float8, (x->3)::bigint, x->>4)
            ON CONFLICT (world, program) DO UPDATE SET used = excluded.used;
        WHEN 'log' THEN
            INSERT INTO gs_log VALUES (w, (x->1)::bigint + COALESCE(
                (SELECT position FROM gs_log WHERE world = w ORDER BY position DESC LIMIT 1), 0),
                x->>2, (x->>3)::float8, x->>4, x->>5);
        WHEN 'pin' THEN
            UPDATE gs_sources SET runs = runs + (x->2)::int WHERE program = x->>1 AND world = w
            RETURNING runs INTO left_over;
            IF left_over = 0 THEN
                DELETE FROM gs_sources WHERE program = x->>1 AND world = w;
            ELSIF left_over IS NULL AND (x->2)::int > 0 THEN
                text_of := COALESCE(x->>3,
                    (SELECT body FROM gs_log_sources WHERE world = w AND program = x->>1));
                IF text_of IS NULL THEN
                    RAISE 'The sources are needed.' USING ERRCODE = '{SOURCES_NEEDED}';
                END IF;
                INSERT INTO gs_sources VALUES (w, x->>1, text_of, (x->2)::int);
            END IF;
        END CASE;
    END LOOP;
    RETURN 'saved ' || COALESCE(txid_current_if_assigned() & 4294967295, 0);
END $$"""

FUNCTIONS = _VERSION, _COMMIT


Execute = Callable[..., list[tuple[Any, ...]]]
Step = str | Callable[[Execute], object]

MIGRATIONS: list[Sequence[Step]] = [
    # 1
    (
        "CREATE TABLE gs_format (version INTEGER NOT NULL)",
        "INSERT INTO gs_format VALUES (1)",
        """CREATE TABLE gs_characters (
            world TEXT NOT NULL, id TEXT NOT NULL, number BIGINT NOT NULL,
            name TEXT NOT NULL, loose_name TEXT NOT NULL, place TEXT NOT NULL,
            PRIMARY KEY (id, world), UNIQUE (loose_name, world), UNIQUE (world, number))""",
        "CREATE INDEX gs_characters_place ON gs_characters (place, world, number)",
        """CREATE TABLE gs_sheets (
            world TEXT NOT NULL, owner TEXT NOT NULL, body TEXT NOT NULL,
            PRIMARY KEY (owner, world))""",
        """CREATE TABLE gs_runs (
            number {serial}, world TEXT NOT NULL, id TEXT NOT NULL,
            caller TEXT NOT NULL, addressee TEXT, deadline DOUBLE PRECISION NOT NULL,
            program TEXT NOT NULL, prompt TEXT NOT NULL, record TEXT NOT NULL,
            UNIQUE (id, world))""",
        "CREATE INDEX gs_runs_caller ON gs_runs (caller, world)",
        "CREATE INDEX gs_runs_addressee ON gs_runs (addressee, world)",
        "CREATE INDEX gs_runs_deadline ON gs_runs (deadline)",
        """CREATE TABLE gs_sources (
            world TEXT NOT NULL, program TEXT NOT NULL, body TEXT NOT NULL, runs BIGINT NOT NULL,
            PRIMARY KEY (program, world))""",
        """CREATE TABLE gs_letters (
            number {serial}, world TEXT NOT NULL, id TEXT NOT NULL,
            sent DOUBLE PRECISION NOT NULL, body TEXT NOT NULL,
            UNIQUE (id, world))""",
        "CREATE INDEX gs_letters_sent ON gs_letters (world, sent)",
        """CREATE TABLE gs_mail (
            number {serial}, world TEXT NOT NULL, addressee TEXT, place TEXT,
            sent DOUBLE PRECISION NOT NULL, body TEXT NOT NULL)""",
        """CREATE TABLE gs_readers (
            world TEXT NOT NULL, id TEXT NOT NULL, server TEXT,
            bookmark BIGINT NOT NULL, seen DOUBLE PRECISION NOT NULL,
            PRIMARY KEY (world, id))""",
    ),
    # 2: the log and the commit functions. Runs stored in format 1 stay; see `play/format1.py`.
    (
        """CREATE TABLE gs_log (
            world TEXT NOT NULL, position BIGINT NOT NULL, run TEXT NOT NULL,
            at DOUBLE PRECISION NOT NULL, program TEXT NOT NULL, body TEXT NOT NULL,
            PRIMARY KEY (world, position)) {clustered}""",
        """CREATE TABLE gs_log_sources (
            world TEXT NOT NULL, program TEXT NOT NULL, used DOUBLE PRECISION NOT NULL,
            size BIGINT NOT NULL, body TEXT NOT NULL,
            PRIMARY KEY (world, program))""",
        *FUNCTIONS,
    ),
]


def guarded_changes(format: int) -> list[tuple[str, str]]:
    """The tables and events that are refused to a server of an earlier format.

    Every change that a server makes involves one of these. A repair by hand, which only updates or
    deletes rows, does not.
    """
    sql = " ".join(step for steps in MIGRATIONS[:format] for step in steps if isinstance(step, str))
    return [
        *((table, "INSERT") for table in re.findall(r"CREATE TABLE (?!gs_format)(\w+)", sql)),
        ("gs_characters", "UPDATE OF place"),
        ("gs_sources", "UPDATE OF runs"),
        ("gs_readers", "UPDATE OF bookmark"),
    ]
