"""What the builtins can ask of a test's run."""

from collections import deque
from collections.abc import Mapping, Sequence

from gsruntime.values.kinds import Character, Value


class TestControls:
    """The run of a test, as builtins steer it."""

    rolls: deque[int]
    chances: deque[int]
    picks: deque[Value]
    answers: deque[str]
    expected_failure: str | None
    plays: int

    def fixed_chance(self, times: int, out_of: int) -> int:
        """The next of `chances`, which must be possible."""
        raise NotImplementedError

    def fixed_pick(self, possible: Sequence[Value]) -> Value:
        """The one of these that equals the next of `picks`."""
        raise NotImplementedError

    def take_said(self) -> list[str]:
        raise NotImplementedError

    def add_character(self, name: str, keys: Mapping[str, str]) -> Character:
        raise NotImplementedError

    def play(
        self, script: str, caller: Character, constants: Mapping[str, Value], words: Sequence[str]
    ) -> Value:
        raise NotImplementedError
