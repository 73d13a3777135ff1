"""Takes the rolls that only decorate a text, such as the size of a crowd, out of a hidden game.

With hidden facts, each different text is a different history, so a few such rolls would make a game
too big. A number is *noise* if it is rolled afresh with fixed dice, and is read only by one text.
It is replaced by a mark of its own. That loses nothing, unless another text has the same wording
and a different number in that position, since a player could then mistake one for the other.
`is_distinct` checks that on the events of the finished graph.
"""

import re
from collections import Counter
from collections.abc import Iterable

from gsruntime.best.texts import NUMBER, UNKNOWN, numbers_in, text_of, with_numbers
from gsruntime.language.builtins.builtin import Effect
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import assigned_in, loaded, read_in, statements_in
from gsruntime.odds.passes.failures import may_fail
from gsruntime.odds.rewrites import reached, rewritten

_MARK = re.compile(rf"{UNKNOWN}[0-9]*")


def without_noise(main: t.Function) -> t.Function:
    """Returns `main` itself if it has no noise."""
    marks = {}
    for function in reached(main):
        body = function.body
        reads, writes = Counter(read_in(body)), Counter(assigned_in(body))
        for block in (body, *(x for each in statements_in(body) for x in each.blocks)):
            fresh: set[t.Variable] = set()
            for statement in block:
                for part, at in numbers_in(text) if (text := text_of(statement)) else ():
                    number = part.operands[at]
                    if (read := {*loaded([number])}) and read <= fresh and not may_fail(number):
                        marks[part, at] = int(f"{UNKNOWN}{number.span.start}")
                is_roll = (
                    isinstance(statement, t.Perform) and statement.builtin.effect is Effect.ROLLS
                )
                if (is_roll or type(statement) is t.Assign) and fresh.issuperset(
                    loaded(statement.operands)
                ):
                    fresh.update(x for x in statement.targets if reads[x] == writes[x] == 1)
    return rewritten(main, with_numbers(marks)) if marks else main


def is_distinct(events: Iterable[str]) -> bool:
    """Whether each position that has a mark in some event has it in all of the same wording."""
    found: dict[tuple[str, int], set[str]] = {}
    for parts in map(NUMBER.split, set(events)):
        wording = "0".join(parts[::2])
        for at, number in enumerate(parts[1::2]):
            found.setdefault((wording, at), set()).add(number)
    return not any(len(each) > 1 and any(map(_MARK.search, each)) for each in found.values())


def unmarked(text: str) -> str:
    """Writes each mark as a report shows it."""
    return _MARK.sub("…", text)
