"""The text of a hover, with the odds of the expression under the cursor.

Odds are solved in another process (`odds_worker.py`), so they never hold up a request. A hover
waits only a moment for them. The work goes on afterwards, and its answer is kept for the next
hover. One question is solved at a time, and only the latest waits for its turn. A plain sum of dice
needs no solver for its mean and range.

A script's own text is escaped, so that it is never read as Markdown.
"""

import asyncio
import json
import logging
import os
import re
import subprocess
import sys
import threading
from base64 import b64encode
from collections import OrderedDict
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from fractions import Fraction
from hashlib import sha256
from typing import NamedTuple

from gsruntime.editor.results import OddsQuestion
from gsruntime.values.dice.notation import LONGEST_CACHED, parse_notation
from gsruntime.values.dice.rolling import as_plain
from gsruntime.values.errors import Fault
from gsruntime.values.limits import Limits
from gsruntime.values.text import printable

# What has a meaning anywhere, and what starts a list or a heading at the start of a line.
_MARKS = re.compile(r"[\\`*_\[\]<>&#|~$]|^[-+=:]|:(?=//)", re.MULTILINE)
# Only at a line's start: Neovim shows the backslash, and most summaries end in a number.
_NUMBERED = re.compile(r"^(\d+)([.)])(?=\s|$)", re.MULTILINE)


class Block(NamedTuple):
    """A part of a hover: prose, or fixed-width text if it has a `language`."""

    text: str
    language: str | None = None


def _marked(text: str, language: str | None) -> str:
    if language is None:
        text = _MARKS.sub(r"\\\g<0>", "\n".join(line.strip() for line in text.split("\n")))
        return _NUMBERED.sub(r"\1\\\2", text)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def rendered(blocks: Iterable[Block], as_markdown: bool) -> str:
    shown = [(printable(text), language) for text, language in blocks if text]
    return "\n\n".join(_marked(text, language) if as_markdown else text for text, language in shown)


# The GS that means the same when it is read as dice notation.
_TERM = "[0-9]+(?:[dD][0-9]+)?"
_ROLL = re.compile(rf'({_TERM}(?: *[-+] *{_TERM})*)|gsRoll\( *"([^"\\]*)" *\)')


class Sum(NamedTuple):
    """There is no formula here for the `mean` when some dice are dropped."""

    mean: Fraction | None
    low: int
    high: int

    def __str__(self) -> str:
        span = f"{self.low:,} to {self.high:,}"
        if self.mean is None:
            return f"Range {span}."
        whole, half = divmod(int(2 * abs(self.mean)), 2)
        return f"Mean {'-' * (self.mean < 0)}{whole:,}{'.5' * half}, range {span}."


def plain_sum(code: str) -> Sum | None:
    """None unless this GS only adds numbers and dice, or gives such a sum to gsRoll."""
    if len(code) > LONGEST_CACHED or not (found := _ROLL.fullmatch(code)):
        return None
    try:
        plain = as_plain(parse_notation(found[1] or found[2], Limits()).root)
    except Fault:
        return None
    if plain is None:
        return None
    _, low, rolls = plain
    high, drops = low, False
    for sign, number, lowest, highest, window in rolls:
        kept = len(range(number)[window or slice(None)])
        ends = sign * kept * lowest, sign * kept * highest
        low, high, drops = low + min(ends), high + max(ends), drops or kept < number
    return Sum(None if drops else Fraction(low + high, 2), low, high)


# The solver has a budget of its own. This is for whatever might escape that.
_LONGEST_SECONDS = 15
_MOST_REMEMBERED = 512


class Answer(NamedTuple):
    summary: str = ""
    chart: str = ""
    notes: str = ""


TOO_BIG = Answer(notes="This is too much work for a hover. Use gsr odds.")
_UNFINISHED = Answer(notes="Still working out the odds. Hover again.")
_FAILED = Answer(notes="The odds could not be worked out. Use gsr odds.")


def _started() -> "subprocess.Popen[str]":
    # With -P, no Python file in the folder that is being edited can be imported.
    return subprocess.Popen(
        [sys.executable, "-P", "-m", f"{__package__}.odds_worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        text=True,
    )


class HoverOdds:
    def __init__(self) -> None:
        self._process = _started()
        self._thread = ThreadPoolExecutor(1)
        self._answers: OrderedDict[bytes, Future[Answer]] = OrderedDict()
        self._latest: Future[Answer] | None = None
        self._is_closed = False

    def close(self) -> None:
        self._is_closed = True
        self._process.kill()
        self._thread.shutdown(cancel_futures=True)
        self._end_process()

    async def blocks(self, question: OddsQuestion, seconds: float) -> list[Block]:
        """What is known after that many seconds, or sooner."""
        code = question.span.text
        plain = plain_sum(code)
        # Plain dice have the same odds wherever they stand, so an edit does not lose them.
        tables = {name: b64encode(data).decode() for name, data in question.tables.items()}
        asked = (
            (f"return {code};", {}, {}) if plain else (question.script, question.modules, tables)
        )
        solving = self._solving(json.dumps(asked))
        if not solving.done():
            await asyncio.wait([asyncio.wrap_future(solving)], timeout=max(0, seconds))
        found = solving.result() if solving.done() and not solving.cancelled() else _UNFINISHED
        summary, notes = found.summary, found.notes
        if plain and (plain.mean is not None or not summary):
            summary = str(plain)
            if found.chart and notes:
                notes = f"The mean and range are exact, but not the chart. {notes}"
        return [Block(summary), Block(found.chart, "text"), Block(notes)]

    def _solving(self, line: str) -> Future[Answer]:
        key = sha256(line.encode()).digest()
        if key not in self._answers or self._answers[key].cancelled():
            if self._latest:
                self._latest.cancel()
            self._answers[key] = self._latest = self._thread.submit(self._solve, line)
        self._answers.move_to_end(key)
        if len(self._answers) > _MOST_REMEMBERED:
            self._answers.popitem(last=False)
        return self._answers[key]

    def _solve(self, line: str) -> Answer:
        if self._process.poll() is not None and not self._is_closed:
            self._end_process()
            self._process = _started()
        process = self._process
        assert process.stdin and process.stdout
        timer = threading.Timer(_LONGEST_SECONDS, process.kill)
        timer.start()
        try:
            print(line, file=process.stdin, flush=True)
            return Answer(*json.loads(process.stdout.readline()))
        except (OSError, ValueError):
            if not self._is_closed:
                logging.getLogger("gsruntime").warning("The process for odds on hover ended.")
            self._end_process()
            return _FAILED
        finally:
            timer.cancel()

    def _end_process(self) -> None:
        self._process.kill()
        with suppress(OSError), self._process:
            pass
        self._process.wait()
