"""JSON-RPC 2.0 in both directions over one pair of streams, with one JSON value on each line.

Requests are served one at a time, in order. While serving one, we may call the client and wait for
its reply. Anything else that arrives meanwhile is set aside and served afterwards. A separate
thread does the reading, so a call can time out, and a client that writes a lot before it reads
does not deadlock.
"""

import codecs
import json
import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from inspect import Parameter, signature
from itertools import count
from queue import Empty, SimpleQueue
from types import NoneType, UnionType
from typing import IO, Any, NamedTuple, NoReturn, get_args, get_origin

from gsruntime import AnswerError, InputError, ScriptError, StorageError
from gsruntime.values.text import did_you_mean, listed, quoted, shorten

LONGEST_LINE = 8 * 2**20
# Twice what a GS value may have, and far from Python's own limit.
DEEPEST = 64
_MOST_DIGITS = 100
_KEPT_BYTES = 200
_TOO_DEEP = f"nested more than {DEEPEST} deep"


class Unreadable(NamedTuple):
    """A line that could not be parsed. `ends` holds its first and last bytes, to find its id."""

    reason: str
    ends: bytes


def read_values(stream: IO[bytes], longest: int) -> Iterator[object]:
    """Yield the JSON value on each non-blank line. An overlong line is never held in memory."""
    while line := stream.readline(longest + 2):
        if len(line.rstrip(b"\r\n")) > longest:
            start, end = line[:_KEPT_BYTES], line[-_KEPT_BYTES:]
            while not end.endswith(b"\n") and (more := stream.readline(2**16)):
                end = (end + more)[-_KEPT_BYTES:]
            yield Unreadable(f"The line is longer than {longest:,} bytes.", start + end)
        elif line := line.removeprefix(codecs.BOM_UTF8).strip():
            yield _parsed(line)


def _parsed(line: bytes) -> object:
    try:
        return json.loads(line.decode(), parse_int=_integer, parse_constant=_refuse)
    except UnicodeDecodeError as error:
        reason = f"not UTF-8, at byte {error.start + 1:,}"
    except json.JSONDecodeError as error:
        reason = f"not JSON, at character {error.pos + 1:,}: {error.msg.removesuffix(' at')}"
    except ValueError as error:
        reason = str(error)
    except RecursionError:
        reason = _TOO_DEEP
    return Unreadable(f"The line is {reason}.", line[:_KEPT_BYTES] + line[-_KEPT_BYTES:])


def _integer(digits: str) -> int | float:
    # Infinity, as 1e999 gives, so that `excess` can refuse it under the request's id.
    return int(digits) if len(digits) <= _MOST_DIGITS else math.inf


def _refuse(word: str) -> NoReturn:
    raise ValueError(f"not JSON, which has no {word}")


def excess(value: object) -> str | None:
    """Describe how a JSON value is too deep or has too large a number, or return None."""
    level: list[Any] = [value]
    for _ in range(DEEPEST + 1):
        if any(type(each) is float and not math.isfinite(each) for each in level):
            return "a number that is too large"
        holders = (each for each in level if type(each) in (list, dict))
        level = [x for each in holders for x in (each.values() if type(each) is dict else each)]
        if not level:
            return None
    return f"a value {_TOO_DEEP}"


PARSE_ERROR, INVALID_REQUEST, NO_SUCH_METHOD = -32700, -32600, -32601
INVALID_PARAMS, INTERNAL_ERROR = -32602, -32603
SCRIPT_REFUSED, ANSWER_REFUSED, STORAGE_FAILED, CLIENT_FAILED = -32000, -32001, -32002, -32003

_OWN_ID = "gsr-"
_END = object()
log = logging.getLogger("gsruntime")

Dispatch = Callable[[str, Any], object]


class RpcError(Exception):
    def __init__(self, code: int, message: str, data: object = None) -> None:
        super().__init__(message)
        self.body = {"code": code, "message": message} | ({} if data is None else {"data": data})


class ClientError(StorageError):
    """A call to the client got an error, a bad reply or none."""


_CODES = {
    ClientError: CLIENT_FAILED,
    StorageError: STORAGE_FAILED,
    AnswerError: ANSWER_REFUSED,
    ScriptError: SCRIPT_REFUSED,
    InputError: INVALID_PARAMS,
}


def _encoded(**members: object) -> str:
    # ASCII, so that no reader can take a character of some text for the end of the line.
    return json.dumps({"jsonrpc": "2.0", **members}, allow_nan=False)


def _failure(request_id: object, code: int, message: str) -> str:
    return _encoded(id=request_id, error=RpcError(code, message).body)


def _error_of(error: Exception) -> RpcError:
    if isinstance(error, RpcError):
        return error
    for kind, code in _CODES.items():
        if isinstance(error, kind):
            return RpcError(code, str(error))
    log.error("A request failed", exc_info=error)
    return RpcError(INTERNAL_ERROR, f"Internal error: {shorten(repr(error), 200)}")


def _is_id(value: object) -> bool:
    return math.isfinite(value) if type(value) is float else type(value) in (str, int, type(None))


def _flaw(request: dict[str, Any]) -> str | None:
    if request.get("jsonrpc") != "2.0":
        return 'A request needs "jsonrpc": "2.0".'
    if type(request.get("method")) is not str:
        return 'A request needs a "method", which is a string.'
    if type(request.get("params", {})) not in (dict, list):
        return 'The "params" of a request are an object, or are left out.'
    return None


def _replies_to_a_call(item: Any) -> bool:
    return type(item) is dict and "method" not in item and str(item.get("id")).startswith(_OWN_ID)


def _is_the_reply(item: Any, call_id: str) -> bool:
    """Whether this is the awaited reply. A malformed one counts, so that the call fails at once."""
    if isinstance(item, Unreadable):
        return f'"{call_id}"'.encode() in item.ends
    if _replies_to_a_call(item):
        return bool(item["id"] == call_id)
    return type(item) is dict and "method" not in item and ("result" in item or "error" in item)


def _result(reply: Any, call_id: str, method: str) -> Any:
    if isinstance(reply, Unreadable):
        raise ClientError(f"The client's reply to {method} cannot be read. {reply.reason}")
    if (error := reply.get("error")) is not None:
        said = error.get("message") if type(error) is dict else error
        raise ClientError(f"The client's {method} failed: {shorten(str(said), 500)}")
    if reply.get("id") != call_id:
        raise ClientError(f'The client\'s reply to {method} lacks its id, "{call_id}".')
    # A missing result counts as null, since JavaScript omits members that are undefined.
    if too_much := excess(reply.get("result")):
        raise ClientError(f"The client's reply to {method} has {too_much}.")
    return reply.get("result")


class RpcConnection:
    """Serves requests and calls the client.

    `incoming` comes from `read_values`. A call waits at most `patience` seconds for its reply.
    """

    def __init__(self, incoming: Iterable[object], output: IO[bytes], patience: float) -> None:
        self._incoming, self._output, self._patience = incoming, output, patience
        self._arrived: SimpleQueue[object] = SimpleQueue()
        self._set_aside: deque[object] = deque()
        self._numbers = count(1)
        self._has_ended = False

    def serve(self, dispatch: Dispatch) -> None:
        """Serve until the input ends. Raises BrokenPipeError if the client stops reading first."""
        threading.Thread(target=self._read, daemon=True).start()
        while (item := self._next()) is not _END:
            if type(item) is list and item:
                replies = [reply for each in item if (reply := self._reply(each, dispatch))]
                if replies:
                    self._write(f"[{', '.join(replies)}]")
            elif reply := self._reply(item, dispatch):
                self._write(reply)

    def notify(self, method: str, params: object) -> None:
        self._write(_encoded(method=method, params=params))

    def call(self, method: str, params: object) -> Any:
        """Call a method of the client and return its result. Raises ClientError on failure."""
        call_id, deadline = f"{_OWN_ID}{next(self._numbers)}", time.monotonic() + self._patience
        if not self._has_ended:
            self._write(_encoded(id=call_id, method=method, params=params))
        while not self._has_ended:
            try:
                item = self._arrived.get(timeout=max(0, deadline - time.monotonic()))
            except Empty:
                late = f"The client did not reply to {method} in {self._patience:g} seconds."
                raise ClientError(late) from None
            if _is_the_reply(item, call_id):
                return _result(item, call_id, method)
            self._set_aside.append(item)
            self._has_ended = item is _END
        raise ClientError(f"The input ended before the client replied to {method}.")

    def _read(self) -> None:
        try:
            for item in self._incoming:
                self._arrived.put(item)
        finally:
            self._arrived.put(_END)

    def _next(self) -> object:
        return self._set_aside.popleft() if self._set_aside else self._arrived.get()

    def _write(self, text: str) -> None:
        self._output.write(text.encode() + b"\n")
        self._output.flush()

    def _reply(self, request: Any, dispatch: Dispatch) -> str | None:
        if isinstance(request, Unreadable):
            return _failure(None, PARSE_ERROR, request.reason)
        if type(request) is not dict:
            wanted = "A request is an object, and a batch is an array of one or more."
            return _failure(None, INVALID_REQUEST, wanted)
        if _replies_to_a_call(request):
            log.warning("The reply to %r is no longer awaited", shorten(request["id"]))
            return None
        if not _is_id(request_id := request.get("id")):
            wanted = "An id is a string, a number of ordinary size, or null."
            return _failure(None, INVALID_REQUEST, wanted)
        if flaw := _flaw(request):
            return _failure(request_id, INVALID_REQUEST, flaw)
        try:
            if too_much := excess(params := request.get("params", {})):
                raise InputError(f"The params have {too_much}.")
            reply = _encoded(id=request_id, result=dispatch(request["method"], params))
        except BrokenPipeError:
            raise
        except Exception as raised:
            error = _error_of(raised)
            reply = _encoded(id=request_id, error=error.body)
            if "id" not in request:
                log.warning("The notification %r failed: %r", shorten(request["method"]), error)
        return reply if "id" in request else None


_WORDS = {
    str: "string",
    int: "whole number",
    float: "number",
    bool: "boolean",
    list: "array",
    dict: "object",
}


def shown(value: object) -> str:
    return shorten(json.dumps(value))


def _fits(value: Any, kind: Any) -> bool:
    origin, parts = get_origin(kind), get_args(kind)
    if origin is UnionType:
        return any(_fits(value, part) for part in parts)
    if origin in (list, dict):
        items = value.values() if type(value) is dict else value
        return type(value) is origin and all(_fits(item, parts[-1]) for item in items)
    return kind is Any or type(value) is kind or (kind is float and type(value) is int)


def _described(kind: Any, *, plural: bool = False) -> str:
    origin, parts = get_origin(kind), get_args(kind)
    if origin is UnionType:
        return listed(_described(part, plural=plural) for part in parts if part is not NoneType)
    word = _WORDS[origin or kind]
    text = f"{word}s" if plural else f"{'an' if word[0] in 'ao' else 'a'} {word}"
    return f"{text} of {_described(parts[-1], plural=True)}" if parts and parts[-1] != Any else text


class Dispatcher:
    """Calls a method by name, after checking the parameters against its annotations.

    A parameter whose value is null counts as left out. `code` is another name for `source`.
    """

    def __init__(self, methods: Mapping[str, Callable[..., object]]) -> None:
        self._methods = methods
        self._parameters = {name: signature(each).parameters for name, each in methods.items()}

    def __call__(self, method: str, params: Any) -> object:
        if method not in self._methods:
            hint = did_you_mean(method, self._methods) or f"Use {listed(self._methods, most=99)}."
            raise RpcError(NO_SUCH_METHOD, f"There is no method {quoted(method)}. {hint}")
        if type(params) is list and params:
            raise InputError(f"The params of {method} are given by name, in an object.")
        return self._methods[method](**self._arguments(method, params or {}))

    def _arguments(self, method: str, params: dict[str, Any]) -> dict[str, Any]:
        known, arguments = self._parameters[method], {}
        for given, value in params.items():
            name = "source" if given == "code" else given
            if name not in known:
                takes = f"It takes {listed(known, 'and', 99) if known else 'none'}."
                hint = did_you_mean(given, known) or takes
                raise InputError(f"{method} has no parameter {quoted(given)}. {hint}")
            if value is None:
                continue
            if name in arguments:
                raise InputError(f"{name} is given twice, under two names.")
            if not _fits(value, kind := known[name].annotation):
                raise InputError(f"{given} must be {_described(kind)}, not {shown(value)}.")
            arguments[name] = value
        needed = (name for name in known if known[name].default is Parameter.empty)
        if missing := [name for name in needed if name not in arguments]:
            raise InputError(f"{method} needs {listed(missing, 'and')}.")
        return arguments
