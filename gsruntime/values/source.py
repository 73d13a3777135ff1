"""The text of a script, and positions in it."""

from bisect import bisect_right
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from attrs import field, frozen

# The version of GS. A change to what a script's text means needs a new one.
LANGUAGE = 2


def _clean(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


@frozen(cache_hash=True)
class Source:
    """A script given as text.

    Errors call it by its `name`, and its imports are looked for in `folder` first. With `entry`, it
    is read like a line at the REPL: the last `;` is optional, and a final expression is the result.
    With `privileged`, it may call gsElevatedAPI.
    """

    text: str = field(converter=_clean)
    name: str = "<script>"
    folder: Path | None = None
    entry: bool = field(default=False, kw_only=True)
    privileged: bool = field(default=False, kw_only=True)
    # The version of GS that it is read under. Only a stored run's source has an earlier one.
    language: int = field(factory=lambda: LANGUAGE, kw_only=True, alias="_language")
    # The loader's folder that it came from, such as "players/7", which decides its rights.
    kept_in: str = field(default="", kw_only=True, alias="_kept_in", repr=False)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.text.split("\n"))]

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column of a character, both counted from 1."""
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    def line(self, number: int) -> str:
        return self.text[self._line_starts[number - 1] : self._line_starts[number] - 1]

    @property
    def is_test(self) -> bool:
        return self.name.endswith("_test.gs")

    @property
    def internal(self) -> bool:
        """Whether this implements builtins, so that errors in it are shown at the caller."""
        return self.name.startswith("stdlib/_")


class Span(NamedTuple):
    source: Source
    start: int
    end: int

    @property
    def line(self) -> int:
        return self.source.position(self.start)[0]

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]
