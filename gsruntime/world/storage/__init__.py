"""`World`, and how it is stored in memory, SQLite or PostgreSQL.

`world.py` is the public class. `tables.py` and `mail.py` hold the SQL that both databases share,
and `migrations.py` the schema. `database.py` manages a connection; `sqlite.py` and `postgres.py`
subclass it. `optimistic_commit.py` makes commits on PostgreSQL quicker.
"""

import os
import re

from gsruntime.values.errors import InputError
from gsruntime.world.storage.database import Database

# Matches connection strings that are not URLs. Taken as a file's name, one would create a file
# whose name shows the password.
_NOT_A_FILE = re.compile(
    r"""\s*(?:
        (?:\w+\s*=.*[\s;])?
            (?:host|hostaddr|port|dbname|user|password|service|server|database)\s*=
        | (?:postgres|postgresql|sqlite3?|file):(?!//)
        | [^/\\:]+:[^/\\]*@
    )""",
    re.IGNORECASE | re.VERBOSE,
)


def open_database(location: str | os.PathLike[str], create: bool, read_only: bool) -> Database:
    place = os.fspath(location)
    if isinstance(location, str) and _NOT_A_FILE.match(place) and not os.path.isfile(place):
        raise InputError(
            "A database is a file's path or a URL, as in postgresql://user:password@host/database. "
            "If that was a file's name, put ./ before it."
        )
    scheme, is_url, _ = place.partition("://")
    if not is_url:
        # Late, so that a world in memory starts without sqlite3.
        from gsruntime.world.storage.sqlite import SQLite

        return SQLite(place, create, read_only)
    if scheme not in ("postgresql", "postgres"):
        raise InputError(f"A database is a file's path or a postgresql:// URL, not {scheme}://.")
    try:
        from gsruntime.world.storage.postgres import PostgreSQL
    except ImportError as error:
        raise InputError(f"PostgreSQL needs gsruntime's postgres extra: {error}.") from None
    return PostgreSQL(place, create, read_only)
