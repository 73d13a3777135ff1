"""A script's question to a player, and the rules that match an answer to it."""

import re
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from gsruntime.values.convert import parse_integer
from gsruntime.values.errors import AnswerError
from gsruntime.values.kinds import Character
from gsruntime.values.limits import Limits
from gsruntime.values.text import listed, loosely, printable, quoted
from gsruntime.world.host import HostAdapter
from gsruntime.world.messages import PromptKind, Together

Answer = str | Character

_THOUSANDS = re.compile(r"[+-]?[0-9]{1,3}(,[0-9]{3})+")


def _abbreviates(wanted: str, option: str) -> bool:
    words = [loosely(word) for word in re.split(r"(?<=[\s(/-])", option)]
    if not wanted or wanted.isdecimal():
        # 5 is not short for 50.
        return bool(wanted) and wanted in words
    whole = "".join(words)
    return any(whole.startswith(wanted, at) for at in accumulate(map(len, words), initial=0))


class Question(NamedTuple):
    """One prompt, before it is stored or shown.

    `options` are what the player sees. If there are `keys`, the script gets the chosen option's
    key, and `default` is a key. `anyone` lets the player name a character who is not offered.

    `together` is set for gsAskAll and gsAskFirst, where a blank answer means the default. `repeat`
    counts that call's earlier questions to the same character.
    """

    kind: PromptKind
    to: Character | None
    text: str
    options: Sequence[Answer] = ()
    default: str | None = None
    anyone: bool = False
    seconds: int | None = None
    keys: Sequence[str] = ()
    bounds: tuple[int, int] | None = None
    together: Together | None = None
    repeat: int = 0

    @property
    def results(self) -> Sequence[Answer]:
        return self.keys or self.options

    @property
    def shown_default(self) -> str | None:
        if self.together == "first":
            return None
        if self.default is not None and self.default in self.keys:
            return str(self.options[self.keys.index(self.default)])
        return self.default

    def match(self, answer: Answer, adapter: HostAdapter) -> Answer | None:
        """The result that an answer stands for, by an option's text, number or key. Else None."""
        if isinstance(answer, Character) and self.kind == "character":
            return answer if self.anyone or answer in self.options else None
        answer = str(answer)
        if self.kind == "text":
            return self._number(answer, *self.bounds) if self.bounds else answer
        if (found := self._named(self.options, answer)) is not None:
            return found
        wanted = loosely(answer)
        if wanted.isdecimal() and len(wanted) < 9 and 0 < int(wanted) <= len(self.options):
            return self.results[int(wanted) - 1]
        if (found := self._named(self.keys, answer)) is not None:
            return found
        if self.together and (not wanted or answer == self.default):
            return self.default
        return adapter.find(answer.strip(), self.to) if self.anyone else None

    def _named(self, names: Sequence[Answer], answer: str) -> Answer | None:
        if answer in (texts := [*map(str, names)]):
            return (self.keys or self.options)[texts.index(answer)]
        wanted = loosely(answer)
        for at, text in enumerate(texts):
            if loosely(text) == wanted:
                return self.results[at]
        return None

    def _number(self, answer: str, low: int, high: int) -> str | None:
        text = answer.strip()
        number = parse_integer(text.replace(",", "") if _THOUSANDS.fullmatch(text) else text)
        return str(number) if number is not None and low <= number <= high else None

    def accept(
        self, given: Answer, adapter: HostAdapter, limits: Limits, abbreviated: bool = False
    ) -> Answer:
        """Like `match`, but for a player's answer, which may be abbreviated. Raises AnswerError."""
        most, text = limits.answer_length, str(given)
        if len(text) > most and text not in map(str, self.options):
            raise AnswerError(f"An answer may have at most {most:,} characters.")
        if (answer := self.match(given, adapter)) is not None:
            return answer
        found = self._completions(given) if abbreviated and isinstance(given, str) else {}
        if len(found) == 1:
            return next(iter(found))
        if self.kind == "character" and isinstance(given, str) and adapter.search and self.to:
            if (at_hand := adapter.search(given.strip(), self.to)) and at_hand != self.to:
                return at_hand
        if found:
            raise AnswerError(printable(f"{quoted(text)} could be {listed(found.values())}."))
        raise AnswerError(printable(self.refusal(text)))

    def _completions(self, start: str) -> dict[Answer, str]:
        """The options that start with this text, or have a word that does, keyed by result."""
        wanted, pairs = loosely(start), zip(self.results, map(str, self.options), strict=True)
        return {result: option for result, option in pairs if _abbreviates(wanted, option)}

    def refusal(self, answer: str) -> str:
        if self.anyone:
            return f"There is no character named {quoted(answer)}."
        if self.bounds:
            low, high = self.bounds
            return f"{quoted(answer)} is not a whole number from {low:,} to {high:,}."
        return f"{quoted(answer)} is not an option. Answer {listed(map(str, self.options))}."
