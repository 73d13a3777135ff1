"""Who is on which side, in terms that still hold when other characters play the game."""

import re
from collections.abc import Collection, Mapping, Sequence

from gsruntime.language.ir import tree as t
from gsruntime.values.kinds import Character, Value


class Cast:
    """A character's *role* is `CALLER`, the variable that the host gave them in, or their name."""

    def __init__(
        self,
        caller: Character,
        parameters: Sequence[t.Variable],
        inputs: Sequence[Value],
        sides: Mapping[str, int],
    ) -> None:
        given = zip(parameters, inputs, strict=True)
        self.roles = {value: f"<{x.name}>" for x, value in given if type(value) is Character}
        self.roles[caller] = "<CALLER>"
        self.sides = dict(sides)
        self._by_name = {character.name: role for character, role in self.roles.items()}
        names = "|".join(map(re.escape, sorted(self._by_name, key=len, reverse=True)))
        self._names = re.compile(rf"(?<!\w)(?:{names})(?!\w)")

    def role(self, character: Character) -> str:
        return self.roles.get(character, character.name)

    def side(self, character: Character | None) -> int:
        """0 for someone who is on neither."""
        return self.sides.get(self.role(character), 0) if character else 0

    def sides_among(self, characters: Collection[Character]) -> set[int]:
        return {*map(self.side, characters)} - {0}

    def impersonal(self, text: str) -> str:
        """With roles in place of names."""
        return self._names.sub(lambda name: self._by_name[name[0]], text)
