"""Tells each open database of a fork, so that no two processes share a connection."""

import os
import threading
from typing import Protocol
from weakref import WeakSet


class Forking(Protocol):
    def before_fork(self) -> None: ...

    def after_fork(self, in_child: bool) -> None: ...


_watching: WeakSet[Forking] = WeakSet()
_lock = threading.RLock()
_this_thread = threading.local()


def watch(database: Forking) -> None:
    with _lock:
        _watching.add(database)


def _before() -> None:
    with _lock:
        _this_thread.told = list(_watching)
    for database in _this_thread.told:
        database.before_fork()


def _after(in_child: bool) -> None:
    global _lock
    if in_child:
        _lock = threading.RLock()
    while _this_thread.told:
        _this_thread.told.pop().after_fork(in_child)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before, after_in_parent=lambda: _after(False), after_in_child=lambda: _after(True)
    )
