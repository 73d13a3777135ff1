"""Refuses a program whose text alone is too much to compile, before any of it is parsed."""

import re

from gsruntime.values.errors import Problem, ScriptError
from gsruntime.values.limits import Limits, most_nodes
from gsruntime.values.source import Source, Span

# It is only for counting, so it need not agree with the lexer in every case.
_TOKEN = re.compile(r'//.*|/\*[\s\S]*?(?:\*/|\Z)|"(?:[^"\\\n]|\\.)*+"?|\w+|[-+<>=!&|]{1,2}|\S')
_NODES_PER_TOKEN = 3


class TokenCount:
    """Counts the tokens of a script and its modules together."""

    def __init__(self, limits: Limits) -> None:
        self._longest, self._counted = limits.source_bytes, set[Source]()
        self._most = self._left = most_nodes(limits) // _NODES_PER_TOKEN

    def add(self, source: Source | None) -> None:
        # The parser refuses a file that is too long, and names that limit.
        if source is None or source in self._counted or len(source.text) > self._longest:
            return
        self._counted.add(source)
        self._left -= len(_TOKEN.findall(source.text))
        if self._left < 0:
            message = (
                f"The script is too large: with its modules it has over {self._most:,} tokens."
            )
            hint = "Put code that repeats into a function or a loop, or split the script."
            raise ScriptError(Problem("limit", message, Span(source, 0, 0), hint))
