"""Bases for a host whose game is in its own database. They need the `sqlalchemy` extra."""

from gsruntime.adapters.sqlalchemy.hosts import AsyncSqlHost, SqlHost
from gsruntime.adapters.sqlalchemy.stores import metadata

__all__ = ["AsyncSqlHost", "SqlHost", "metadata"]
