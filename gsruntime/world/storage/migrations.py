"""The tables, as the steps that build them. Format N is the first N entries of `MIGRATIONS`.

To change the tables, or the JSON in them, add an entry. Never edit a released one. A step is SQL,
or a function for what SQL cannot say in both databases.

`{serial}` is a key that only grows. A `{clustered}` table is its own index, so an insert writes one
page. A `CREATE FUNCTION` is for PostgreSQL alone.
Text that a script chose is always ASCII-escaped JSON.
Indexes start with their most telling column, since most databases hold a single world.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any

from gsruntime.world.storage.commit_function import FUNCTIONS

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
    # 2: gs_runs may hold records of format 2. Those of format 1 stay, and have their own reader.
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

    Each change to a world needs one of these. A repair by hand, which updates or deletes, does not.
    """
    sql = " ".join(step for steps in MIGRATIONS[:format] for step in steps if isinstance(step, str))
    return [
        *((table, "INSERT") for table in re.findall(r"CREATE TABLE (?!gs_format)(\w+)", sql)),
        ("gs_characters", "UPDATE OF place"),
        ("gs_sources", "UPDATE OF runs"),
        ("gs_readers", "UPDATE OF bookmark"),
    ]
