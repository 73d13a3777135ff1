"""The usage line that a player reads in place of an error, when a command lacks a word."""

import re
from itertools import takewhile

from gsruntime.language.resolve.symbols import WORDS
from gsruntime.play.results import script_name
from gsruntime.play.slice import Slice
from gsruntime.values.errors import Problem
from gsruntime.values.text import one_line, shorten

_NO_ITEM = re.compile(r"There is no item (-?\d+) in a List of ([\d,]+) items?\.")
_MOST_WORDS = 10
_LONGEST_LINE = 300


def usage_line(attempt: Slice, error: Problem) -> str | None:
    """The line to show, if the error is that the script read past the end of ARGS.

    It is the line of the script's opening comment that starts with `Usage:`, if there is one.
    """
    loaded, found = attempt.loaded, _NO_ITEM.fullmatch(error.message)
    if not (found and error.kind == "runtime" and loaded.program.reads_words):
        return None
    index, given = int(found[1]), len(attempt.history.inputs[-1].items)
    spans = filter(None, [error.span, *(frame.span for frame in error.stack)])
    if found[2] != f"{given:,}" or not any(WORDS in x.source.line(x.line) for x in spans):
        return None
    source = loaded.request.source
    lines = (line.strip() for line in source.text.strip().splitlines())
    for line in takewhile(lambda line: line.startswith("//"), lines):
        if (text := line.lstrip("/ \t")).casefold().startswith("usage:"):
            return one_line(shorten(text, _LONGEST_LINE))
    read = map(int, re.findall(rf"\b{WORDS}\[(\d{{1,3}})\]", source.text))
    count = min(max(index, given, *read) + 1, _MOST_WORDS)
    return one_line(f"Usage: {script_name(source.name)}{' WORD' * count}")
