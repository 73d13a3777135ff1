"""The refusal of an unclear roll, with the spellings that its writer probably meant.

Whoever finds a roll unclear proposes spellings. Each is then read as the roll was, and only those
that are accepted are shown. A spelling that is unclear too is replaced by its own spellings.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice

from gsruntime.values.errors import Fault
from gsruntime.values.text import quoted

_MOST_TRIED = 8


class Unclear(Fault):
    """Its hint gives `advice`, after any of the `spellings` that are accepted."""

    def __init__(self, text: str, reason: str, *spellings: str, advice: str = "") -> None:
        super().__init__(f"The roll {quoted(text)} is unclear: {reason}.")
        self.spellings, self.advice = spellings, advice


@contextmanager
def suggesting(read: Callable[[str], object]) -> Iterator[None]:
    """Turns Unclear into a Fault whose hint has the spellings that `read` accepts."""
    try:
        yield
    except Unclear as unclear:
        waiting, likely = list(unclear.spellings), dict[str, None]()
        for spelling in islice(map(str.strip, waiting), _MOST_TRIED):
            # What quoting would shorten or escape could not be copied from the hint.
            if quoted(spelling) == f'"{spelling}"':
                with suppress(Fault):
                    try:
                        read(spelling)
                        likely[quoted(spelling)] = None
                    except Unclear as further:
                        waiting += further.spellings
        question = f"Did you mean {' or '.join(likely)}? " if likely else ""
        hint = (question + unclear.advice).strip() or "Check its numbers."
        raise Fault(unclear.message, hint) from None
