"""JSON-RPC 2.0 in both directions over one pair of streams.

Requests are served one at a time, in order. While one of them awaits the client's reply to a call,
whatever else arrives is set aside, and served next. A thread does the reading, so that a call can
time out, and a client that writes much before it reads is never blocked.
"""

import json
import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from itertools import count
from queue import Empty, SimpleQueue
from typing import IO, Any

from gsruntime import AnswerError, InputError, ScriptError, StorageError
from gsruntime.adapters.rpc.lines import Unreadable, excess
from gsruntime.values.text import shorten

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
    """A reply that is broken counts too, where waiting on would only run out the time."""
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
    # No result is null: JavaScript leaves out what is undefined, and its commit did happen.
    if too_much := excess(reply.get("result")):
        raise ClientError(f"The client's reply to {method} has {too_much}.")
    return reply.get("result")


class Connection:
    """`incoming` is what `lines.values` gives. A call waits for `patience` seconds."""

    def __init__(self, incoming: Iterable[object], output: IO[bytes], patience: float) -> None:
        self._incoming, self._output, self._patience = incoming, output, patience
        self._arrived: SimpleQueue[object] = SimpleQueue()
        self._set_aside: deque[object] = deque()
        self._numbers = count(1)
        self._has_ended = False

    def serve(self, dispatch: Dispatch) -> None:
        """Until the input ends. Raises BrokenPipeError if the client stops reading first."""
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
        """The client's result. Raises ClientError if there is none."""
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
