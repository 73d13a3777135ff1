"""Suggests what to measure when a script returns words, and a panel needs a number."""

import re
from collections.abc import Callable
from functools import partial

from gsruntime.studio.panels.frame import Frame

# A script's last statement, when it is like `return hp > 0 ? "Win" : "Lose";`.
_LAST_RETURN = re.compile(r"^return\s+([^?;\n]+?)\s*\?[^?;]*;[ \t]*(?://.*)?\Z", re.MULTILINE)


def winning_condition(text: str) -> str | None:
    """The condition that picks between the script's two results, if it ends with one."""
    found = _LAST_RETURN.search(text.rstrip()[-1000:])
    if not found or found[1].count("(") != found[1].count(")") or found[1].count('"') % 2:
        return None
    return found[1]


def offer_measure(frame: Frame, text: str, measure: Callable[[str], None]) -> None:
    """Only the designer knows which result is a win, so this is offered and never assumed."""
    if condition := winning_condition(text):
        frame.offer(f"Measure {condition}", partial(measure, condition))
