"""The PostgreSQL functions that commit a draft in one statement. They are part of migration 2.

`gs_commit` takes the world's lock shared, and then the draft's own locks in the order given. Each
of its queries sees all that was committed before it began, so the checks come after the locks. If
one fails, it gives the failed ones' indexes and has written nothing.

What every commit shares comes last, under one lock that lasts until the commit: the counts of
sources, and the numbers of letters, mail and log entries, which readers need in commit order.

A row's version is its `xmin`, which any write changes, even a repair by hand.
"""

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
