"""Decides which open connection a task or thread uses, and makes those that share one take turns.

A block is one `with host.transaction()` or `with host.reading()`. A context variable holds the
innermost block, so a task that is created inside a block inherits it. To use the connection, a
task takes the block's lock and opens an inner block, which has a lock of its own.

A block that is ending admits nobody new, and waits for the inner block that is under way. So a
commit never includes half of another task's work. A task that finds its block ended uses the
nearest outer block that is still open, or else a new connection.
"""

import asyncio
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any


@dataclass
class OpenBlock:
    db: Any
    writes: bool
    outer: "OpenBlock | None"
    lock: Any
    is_open: bool = True


class _Blocks:
    def __init__(self) -> None:
        self._innermost: ContextVar[OpenBlock | None] = ContextVar(
            "gsruntime.sqlalchemy", default=None
        )

    def _candidates(self, writes: bool) -> Iterator[OpenBlock]:
        """The open blocks around the caller, from the inside out."""
        block = self._innermost.get()
        while block:
            if block.is_open and (block.writes or not writes):
                yield block
            block = block.outer

    @contextmanager
    def _opened(self, db: object, writes: bool, lock: object) -> Iterator[OpenBlock]:
        block = OpenBlock(db, writes, next(self._candidates(writes=False), None), lock)
        token = self._innermost.set(block)
        try:
            yield block
        finally:
            block.is_open = False
            self._innermost.reset(token)


class ThreadBlocks(_Blocks):
    @contextmanager
    def joined(self, *, writes: bool) -> Iterator[OpenBlock | None]:
        """Gives the block to work in, with its lock held, or None if there is none."""
        for block in self._candidates(writes):
            with block.lock:
                if block.is_open:
                    yield block
                    return
        yield None

    @contextmanager
    def opened(self, db: object, *, writes: bool) -> Iterator[None]:
        lock = threading.RLock()
        try:
            with self._opened(db, writes, lock):
                yield
        finally:
            with lock:
                pass


class TaskBlocks(_Blocks):
    """As `ThreadBlocks`, for asyncio."""

    @asynccontextmanager
    async def joined(self, *, writes: bool) -> AsyncIterator[OpenBlock | None]:
        for block in self._candidates(writes):
            async with block.lock:
                if block.is_open:
                    yield block
                    return
        yield None

    @asynccontextmanager
    async def opened(self, db: object, *, writes: bool) -> AsyncIterator[None]:
        lock = asyncio.Lock()
        try:
            with self._opened(db, writes, lock):
                yield
        finally:
            await _released(lock)


async def _released(lock: asyncio.Lock) -> None:
    """Wait for the lock even if cancelled, so the connection is not closed while a task uses it."""
    cancelled = None
    while True:
        try:
            async with lock:
                break
        except asyncio.CancelledError as error:
            cancelled = error
    if cancelled:
        raise cancelled
