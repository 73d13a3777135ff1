"""Reads and writes one telnet client's lines, with limits on their size and rate."""

import asyncio
import logging
import re
import time
import unicodedata
from typing import Any

from telnetlib3 import TelnetServer
from telnetlib3.telopt import EC, ECHO, EL, WILL, WONT

from gsruntime import printable
from gsruntime.values.text import one_line

ERASE_CHARACTER, ERASE_LINE = "\b", "\x15"
_DELETE, _ERASE_WORD = "\x7f", "\x17"
# Whole sequences, so that an arrow key does not leave "[A" behind.
_ESCAPES = re.compile(r"\x1b(?:\[[0-9;?]*[ -/]*[@-~]|O[A-Z])")


def edited(keys: str, *, indented: bool = False) -> str:
    """Apply backspace and the other erasing keys, for clients that send every keystroke."""
    line = ""
    for key in _ESCAPES.sub("", keys).replace("\t", " "):
        if key in (ERASE_CHARACTER, _DELETE):
            # An accent goes with its letter.
            while line and unicodedata.combining(line[-1]):
                line = line[:-1]
            line = line[:-1]
        elif key == _ERASE_WORD:
            line = line[: line.rstrip(" ").rfind(" ") + 1]
        elif key == ERASE_LINE:
            line = ""
        else:
            line += key
    indent = len(line) - len(line.lstrip(" ")) if indented else 0
    return " " * indent + one_line(line).strip()


log = logging.getLogger("gsruntime.arena")

LONGEST_LINE = 1024
_MOST_UNSENT_BYTES = 2 * 1024 * 1024
_FLOOD_BYTES, _FLOOD_SECONDS = 256 * 1024, 10
_COMMANDS_PER_SECOND, _BURST = 5, 20
_CODE_LINES_PER_SECOND = 100


class GuardedServer(TelnetServer):
    """Drops a client that floods. It counts raw bytes, since parsing them also costs time."""

    _window_start, _window_bytes = 0.0, 0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        reader: Any = self.reader
        assert self.writer
        # Passed on as keys, which keeps their place among the typed characters.
        keys = {EC: ERASE_CHARACTER.encode(), EL: ERASE_LINE.encode()}
        for command in keys:
            self.writer.set_iac_callback(command, lambda given: reader.feed_data(keys[given]))

    def encoding(self, outgoing: bool | None = None, incoming: bool | None = None) -> str:
        # Otherwise a client could pick any of Python's codecs.
        return "utf-8"

    def data_received(self, data: bytes) -> None:
        if time.monotonic() - self._window_start > _FLOOD_SECONDS:
            self._window_start, self._window_bytes = time.monotonic(), 0
        self._window_bytes += len(data)
        transport: Any = self._transport
        if self._window_bytes > _FLOOD_BYTES or _is_clogged(transport):
            log.warning("Dropped %s, which floods", self.get_extra_info("peername"))
            transport.abort()
        else:
            super().data_received(data)


def _is_clogged(transport: asyncio.WriteTransport) -> bool:
    return transport.get_write_buffer_size() > _MOST_UNSENT_BYTES


class Pace:
    """Limits the rate of one character's commands. `busy` is held while a command runs."""

    def __init__(self) -> None:
        self.busy = asyncio.Lock()
        self._free_at = 0.0

    def charge(self, seconds: float) -> None:
        """Make the next command wait, once the burst is used up."""
        self._free_at = (
            max(self._free_at, time.monotonic() - _BURST / _COMMANDS_PER_SECOND) + seconds
        )

    def charge_command(self) -> None:
        """Count a command from gsDo as if it had been typed."""
        self.charge(1 / _COMMANDS_PER_SECOND)

    async def rest(self) -> None:
        if (left := self._free_at - time.monotonic()) > 0:
            await asyncio.sleep(left)


class TelnetClient:
    def __init__(self, reader: Any, writer: Any) -> None:
        self._reader, self._writer = reader, writer
        self.address: str = (writer.get_extra_info("peername") or ("gone",))[0]
        self._unread, self._after_return = "", False
        self.pace = Pace()
        self.closed = False

    def send(self, text: str) -> None:
        """Send a line without waiting. A client that has stopped reading is dropped."""
        transport = self._writer.transport
        if self.closed or transport is None or transport.is_closing():
            return
        if _is_clogged(transport):
            log.warning("Dropped %s, which does not read", self.address)
            self.closed = True
            transport.abort()
        else:
            # UTF-8 never has the byte 255, which is the only one that telnet must escape.
            lines = printable(text).replace("\n", "\r\n") + "\r\n"
            transport.write(lines.encode(errors="replace"))

    def close(self, farewell: str = "") -> None:
        if farewell:
            self.send(farewell)
        self.closed = True
        self._reader.feed_eof()
        if transport := self._writer.transport:
            transport.close()
            # Closing waits for the client to take what is unsent, which it may never do.
            asyncio.get_running_loop().call_later(5, transport.abort)

    async def ask(self, question: str, *, secret: bool = False) -> str:
        if secret and not self.closed:
            # A client that is told that the server echoes stops doing so itself.
            self._writer.iac(WILL, ECHO)
        self.send(question)
        line = await self.line()
        if secret:
            self._writer.iac(WONT, ECHO)
        return line

    async def line(self, *, code: bool = False) -> str:
        """The next line, at the allowed rate. Raises EOFError when the client is gone."""
        while True:
            self.pace.charge(1 / (_CODE_LINES_PER_SECOND if code else _COMMANDS_PER_SECOND))
            await self.pace.rest()
            line = await self._raw_line()
            if self.closed:
                raise EOFError
            if len(line) <= LONGEST_LINE:
                return edited(line, indented=code)
            self.send(f"That line is longer than {LONGEST_LINE:,} characters, and was ignored.")

    async def _raw_line(self) -> str:
        while True:
            if self._after_return and self._unread:
                self._after_return = False
                self._unread = self._unread[self._unread[0] in "\n\0" :]
            if end := re.search("[\r\n]", self._unread):
                line, self._unread = self._unread[: end.start()], self._unread[end.end() :]
                self._after_return = end[0] == "\r"
                return line
            try:
                chunk = await self._reader.read(LONGEST_LINE)
            except OSError:
                chunk = ""
            if not chunk:
                raise EOFError
            self._unread = self._unread[: LONGEST_LINE + 1] + chunk
