"""Worlds in SQLite and PostgreSQL, which share one schema and all but their connections' code."""

import os

from gsruntime.errors import InputError
from gsruntime.world.sql.database import Database


def open_database(location: str | os.PathLike[str], create: bool) -> Database:
    place = os.fspath(location)
    scheme, is_url, _ = place.partition("://")
    if not is_url:
        from gsruntime.world.sql.sqlite import SQLite

        return SQLite(place, create)
    if scheme not in ("postgresql", "postgres"):
        raise InputError(f"A database is a file's path or a postgresql:// URL, not {scheme}://.")
    try:
        from gsruntime.world.sql.postgres import PostgreSQL
    except ImportError as error:
        raise InputError(f"PostgreSQL needs gsruntime's postgres extra: {error}.") from None
    return PostgreSQL(place, create)
