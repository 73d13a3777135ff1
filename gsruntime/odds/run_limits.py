"""Finds the limits of a real run that an estimate would not notice.

An estimate plays a copy of the script that sends no messages, and it counts neither prompts nor
keys. So a few plays of the whole script are made beside it, which count all three.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from gsruntime.language.builtins.context import Question
from gsruntime.odds.sampling import Sampler
from gsruntime.odds.tables import State
from gsruntime.values.kinds import Character, Value
from gsruntime.values.limits import breach
from gsruntime.values.text import counted

_PLAYS = 10


class TrialPlays(Sampler):
    """Its compiled program must be the whole script, with its messages."""

    def note(self, inputs: Sequence[Value], steps: int, known: Sequence[State]) -> str | None:
        """Names the limit that plays fail at, unless it is among the estimate's `known` ends."""
        self._used: Counter[str] = Counter()
        self._keys: set[tuple[str, str]] = set()
        seen = {end[1].message for end in known}
        failures: Counter[str] = Counter()
        played = 0
        while played < _PLAYS and steps > 0:
            self._used.clear()
            self._keys.clear()
            found = self.play(inputs, 1, 0)
            played, steps = played + 1, steps - found.steps
            failures.update(x.message for _, x in found.ends if x.kind == "limit")
        for message, times in failures.most_common():
            if message not in seen:
                share = f"{times} of {counted(played, 'trial play')}"
                return f"This estimate ignores a limit at which {share} failed: {message}"
        return None

    def _count(self, limit: str) -> None:
        self._used[limit] += 1
        if self._used[limit] > getattr(self.limits, limit):
            raise breach(self.limits, limit)

    def say(self, kind: Literal["say", "hud", "private"], character: Character, text: str) -> None:
        self._count("messages")

    def ask(self, question: Question) -> Value:
        self._count("prompts")
        return super().ask(question)

    def set_key(self, character: Character, key: str, value: str | None) -> None:
        super().set_key(character, key, value)
        if (place := (character.id, key.casefold())) not in self._keys:
            self._keys.add(place)
            self._count("keys_written")
