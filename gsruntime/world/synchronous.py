"""Lets the runtime, which is not async, call a host's async methods as plain functions.

A call through `runtime.aio` runs in a worker thread, for which `bridge.py` installs a `Waiter`.
When a host's method returns a coroutine, the wrappers here pass it to that waiter, which runs it on
the event loop and blocks the thread until it ends. Outside such a call there is no waiter, and the
user is told to use `runtime.aio`.

This file does not import asyncio, so that programs without an async host start quickly.
"""

import inspect
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial, update_wrapper, wraps
from types import AsyncGeneratorType, CoroutineType, FunctionType, MethodType
from typing import Any, NamedTuple, TypeAlias, TypeVar, cast, overload

from gsruntime.values.errors import InputError

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., object])
MaybeAwaitable: TypeAlias = T | Awaitable[T]

_ITEMS_AT_ONCE = 200
_ASYNC = inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


class Reply(NamedTuple):
    """What one thread got from a call that it made for another."""

    value: Any = None
    error: BaseException | None = None

    def result(self) -> Any:
        if self.error:
            raise self.error
        return self.value


class NeedsEventLoop(InputError):
    """An async method of the host was called from outside `runtime.aio`."""


class Waiter:
    """Runs coroutines on the event loop for one worker thread.

    `transactions` counts the thread's open transactions. `entered` lists the async ones.
    """

    def __init__(self) -> None:
        self.transactions = 0
        self.entered: list[object] = []

    def wait(self, begin: Callable[[], Awaitable[T]]) -> T:
        raise NotImplementedError

    def transaction_closed(self) -> None:
        raise NotImplementedError


class _ThisThread(threading.local):
    waiter: Waiter | None = None


this_thread = _ThisThread()


def waiter_for(name: str) -> Waiter:
    if this_thread.waiter is None:
        raise NeedsEventLoop(
            f"{name} is async, so use runtime.aio: write `await runtime.aio.start(...)` for "
            "`runtime.start(...)`, and likewise for the other methods."
        )
    return this_thread.waiter


def is_async(function: Any) -> bool:
    # A shortcut, since `inspect` is slow. A function with no attributes cannot be a wrapper.
    plain = function.__func__ if type(function) is MethodType else function
    if type(plain) is FunctionType and not plain.__dict__:
        return bool(plain.__code__.co_flags & _ASYNC)
    while isinstance(function, partial):
        function = function.func
    # A plain wrapper around a coroutine may run it itself, so it does not count as async. The
    # wrapper from `asynccontextmanager` does count, and unwrapping it finds an async generator.
    return callable(function) and any(
        inspect.iscoroutinefunction(each) or inspect.isasyncgenfunction(inspect.unwrap(each))
        for each in (function, type(function).__call__)
    )


_never_async: set[object] = set()


def never_async(method: F) -> F:
    """Mark one of our own host's methods, so that it is called without a wrapper.

    A subclass that replaces the method does not inherit the mark.
    """
    _never_async.add(method)
    return method


def _is_marked(function: object) -> bool:
    is_method = type(function) is MethodType and type(function.__func__) is FunctionType
    return is_method and cast(MethodType, function).__func__ in _never_async


def refuse_async(name: str, function: Any) -> None:
    if is_async(function):
        raise InputError(f"{name} cannot be async. Use a plain function.")


def finished(name: str, result: MaybeAwaitable[T]) -> T:
    """Wait for `result` if it is a coroutine. A task or future is already running, and is left."""
    if type(result) is not CoroutineType:
        return result  # type: ignore[return-value]
    try:
        return cast(T, waiter_for(name).wait(lambda: result))
    finally:
        if inspect.getcoroutinestate(result) == inspect.CORO_CREATED:
            result.close()


@overload
def synchronous(name: str, function: Callable[..., MaybeAwaitable[T]]) -> Callable[..., T]: ...
@overload
def synchronous(name: str, function: None) -> None: ...
def synchronous(name: str, function: Callable[..., object] | None) -> Callable[..., object] | None:
    """Wrap a function so that it waits for any coroutine that it returns."""
    if function is None or _is_marked(function):
        return function
    if is_async(function) and inspect.isasyncgenfunction(inspect.unwrap(function)):
        raise InputError(f"{name} cannot be an async generator. Use return, not yield.")

    @wraps(function, updated=())
    def waiting(*arguments: object, **options: object) -> object:
        result = function(*arguments, **options)
        return finished(name, result) if type(result) is CoroutineType else result

    return waiting


@contextmanager
def uninterrupted(waiter: Waiter, manager: AbstractContextManager[object]) -> Iterator[None]:
    """Enter a transaction, and make a cancellation of the call wait until it has closed."""
    waiter.transactions += 1
    try:
        with manager:
            yield
    finally:
        waiter.transactions -= 1
        if not waiter.transactions:
            waiter.transaction_closed()


@contextmanager
def _entered(waiter: Waiter, begin: object, manager: Any) -> Iterator[None]:
    waiter.wait(manager.__aenter__)
    waiter.entered.append(begin)
    try:
        yield
    except BaseException as error:
        waiter.wait(partial(manager.__aexit__, type(error), error, error.__traceback__))
        raise
    else:
        waiter.wait(partial(manager.__aexit__, None, None, None))
    finally:
        waiter.entered.pop()


def plain_transaction(
    name: str, begin: Callable[[], Any], within: object = None
) -> Callable[[], AbstractContextManager[object]]:
    """Wrap a host's `transaction` or `reading`, async or not, as a plain context manager.

    An async one is not entered again inside itself or inside `within`, so it need not nest.
    """
    if _is_marked(begin):
        return begin

    def transaction() -> Any:
        if (waiter := this_thread.waiter) and (begin in waiter.entered or within in waiter.entered):
            return nullcontext()
        manager = begin()
        if type(manager) is CoroutineType:
            manager = finished(name, manager)
        if hasattr(manager, "__enter__"):
            return manager
        if not hasattr(manager, "__aenter__"):
            raise InputError(f"{name} must give a context manager.")
        waiter = waiter_for(name)
        return uninterrupted(waiter, _entered(waiter, begin, manager))

    return transaction


class Awaited:
    """A proxy that gives an async host, or one of its stores, plain methods.

    Inside an async transaction, even the host's plain methods run in the transaction's task. So
    they see its context variables, such as the current database session.
    """

    def __init__(self, name: str, target: object, stores: tuple[str, ...] = ()) -> None:
        self._name, self._target, self._stores = name, target, stores

    def __getattr__(self, member: str) -> Any:
        found, name = getattr(self._target, member), self._name + member
        if member in self._stores and found is not None and not callable(found):
            return Awaited(f"{name}.", found)
        if not callable(found):
            return found
        return update_wrapper(partial(_called, name, found), found, (), ())


def _called(name: str, method: Callable[..., Any], /, *arguments: object, **options: object) -> Any:
    async def on_the_loop() -> object:
        result = method(*arguments, **options)
        return await result if type(result) is CoroutineType else result

    if (waiter := this_thread.waiter) and waiter.entered:
        result = waiter.wait(on_the_loop)
    else:
        result = finished(name, method(*arguments, **options))
    return _items(waiter_for(name), result) if isinstance(result, AsyncGeneratorType) else result


def _items(waiter: Waiter, items: AsyncIterator[T]) -> Iterator[T]:
    async def some() -> list[T]:
        taken = []
        async for item in items:
            taken.append(item)
            if len(taken) == _ITEMS_AT_ONCE:
                break
        return taken

    while taken := waiter.wait(some):
        yield from taken
