"""A hover's parts, as Markdown in which a script's text stays text, or as plain text."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from gsruntime.values.text import printable

# What has a meaning anywhere, and what starts a list or a heading at the start of a line.
_MARKS = re.compile(r"[\\`*_\[\]<>&#|~$]|^[-+=:]|:(?=//)", re.MULTILINE)
# Only at a line's start: Neovim shows the backslash, and most summaries end in a number.
_NUMBERED = re.compile(r"^(\d+)([.)])(?=\s|$)", re.MULTILINE)


class Block(NamedTuple):
    """Prose, or with a `language` text of a fixed width."""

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
