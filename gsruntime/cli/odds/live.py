"""Shows an estimate at a terminal while the work goes on, and erases it when the answer comes."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

from gsruntime import Distribution, printable
from gsruntime.cli.output import progress_bar

if TYPE_CHECKING:
    from rich.live import Live

_BAR_WIDTH = 16


def _is_interactive() -> bool:
    streams = sys.stdin, sys.stdout, sys.stderr
    can_erase = os.environ.get("TERM") not in ("dumb", "unknown")
    return can_erase and all(stream and stream.isatty() for stream in streams)


def _typed() -> int:
    """How much input is waiting. None of it is read, since it may be the user's next command."""
    if sys.platform == "win32":
        import msvcrt

        return int(msvcrt.kbhit())
    import fcntl
    import termios

    return int.from_bytes(fcntl.ioctl(sys.stdin, termios.FIONREAD, bytes(4)), sys.byteorder)


class _LiveEstimate:
    """The `progress` and `preview` of one question. Until the first preview it is a plain bar."""

    def __init__(self, stack: ExitStack, draw: Callable[[Sequence[Distribution]], str]) -> None:
        self._stack, self._draw = stack, draw
        self._bar = stack.enter_context(progress_bar())
        self._live: Live | None = None
        self._chart, self._is_playing = "", True
        # Whether an estimate has been finished, and whether the user has pressed Enter to keep it.
        self._can_keep = self._is_kept = False
        self._typed, self._share = _typed(), 0.0

    def preview(self, series: Sequence[Distribution], is_finished: bool) -> None:
        self._chart, self._is_playing = printable(self._draw(series)), not is_finished
        self._can_keep |= is_finished
        if not self._live:
            from rich.console import Console
            from rich.live import Live

            self._stack.close()
            live = Live(console=Console(stderr=True), auto_refresh=False, transient=True)
            self._live, self._typed = self._stack.enter_context(live), _typed()
        self.progress(0 if is_finished else self._share)

    def progress(self, share: float) -> None:
        self._share = share
        if not self._live:
            self._bar(share)
            return
        from rich.control import Control

        if (typed := _typed()) > self._typed:
            self._typed, self._is_kept = typed, True
            if sys.platform != "win32":
                # The terminal echoed Enter, which moved the cursor below what is to be erased.
                self._live.console.control(Control.move(y=-1))
        if self._is_kept and self._can_keep:
            raise KeyboardInterrupt
        self._live.update(self._picture(self._live, share), refresh=True)

    def _picture(self, live: "Live", share: float) -> Any:
        from rich.console import Group
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        # Lines that have scrolled off the screen could not be erased.
        lines = Text(self._chart).wrap(live.console, live.console.width)
        shown, room = [*lines], max(4, live.console.height - 2)
        if len(shown) > room:
            # The last two lines usually have the mean and the deviation.
            shown[room - 3 : -2] = [Text("...")]
        title = "Playing" if self._is_playing else "Trying for exact odds"
        keys = "Enter or Ctrl-C keeps the estimate" if self._can_keep else "Ctrl-C stops"
        status = Table.grid(padding=(0, 1))
        status.add_row(title, ProgressBar(1, share, _BAR_WIDTH), f"{share:.0%}", keys)
        return Group(*shown, status)


@contextmanager
def live_estimate(draw: Callable[[Sequence[Distribution]], str]) -> Iterator[dict[str, Any]]:
    """Give the arguments of `odds_series` that show its work. `draw` makes the chart's text."""
    with ExitStack() as stack:
        if _is_interactive():
            live = _LiveEstimate(stack, draw)
            yield {"progress": live.progress, "preview": live.preview}
        else:
            yield {"progress": stack.enter_context(progress_bar())}
