"""Says who is on which side, and what live play shows each side.

Each message, prompt and answer that a side is shown is described by a text, called an *event*. Two
plays look the same to a side exactly if they give it the same events in the same order. An event
starts with words for a report. Anything else that tells it from other events follows a separator.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from gsruntime.language.builtins.question import Answer, Question
from gsruntime.language.ir import tree as t
from gsruntime.odds.places import SPAWNED
from gsruntime.values.kinds import Character, Value


class Sides:
    """Maps characters to sides by *role*, so that a policy also works for other characters.

    A character's role is `<CALLER>`, or the variable that the host passed them in, or their name.
    The role of one whom the script spawned is its id in odds, such as `@spawned 1 Rat`.
    """

    def __init__(
        self,
        caller: Character,
        parameters: Sequence[t.Variable],
        inputs: Sequence[Value],
        by_role: Mapping[str, int],
    ) -> None:
        given = zip(parameters, inputs, strict=True)
        self.roles = {value: f"<{x.name}>" for x, value in given if type(value) is Character}
        self.roles[caller] = "<CALLER>"
        self.by_role = dict(by_role)
        self._by_name = {character.name: role for character, role in self.roles.items()}
        names = "|".join(map(re.escape, sorted(self._by_name, key=len, reverse=True)))
        self._names = re.compile(rf"(?<!\w)(?:{names})(?!\w)")

    def role(self, character: Character) -> str:
        is_spawned = character.id.startswith(SPAWNED)
        return self.roles.get(character, character.id if is_spawned else character.name)

    def side(self, character: Character | None) -> int:
        """Returns MAX or MIN, or 0 for a character who is on neither side."""
        return self.by_role.get(self.role(character), 0) if character else 0

    def among(self, characters: Collection[Character]) -> set[int]:
        return {*map(self.side, characters)} - {0}

    def impersonal(self, text: str) -> str:
        """Replaces the characters' names in a text with their roles."""
        return self._names.sub(lambda name: self._by_name[name[0]], text)


_SEPARATOR = "\x1f"


def in_words(event: str) -> str:
    """Returns the part of an event that a report shows."""
    return event.partition(_SEPARATOR)[0]


def labels(question: Question, answers: Sequence[Answer]) -> Sequence[Answer]:
    """What is shown for each answer. Options that share a label also get their numbers."""
    if not question.keys:
        return answers
    counts, found = Counter(question.options), dict[Answer, str]()
    for at, (key, label) in enumerate(zip(question.keys, question.options, strict=True), 1):
        found[key] = f"[{at}] {label}" if counts[label] > 1 else str(label)
    return [found[each] for each in answers]


def _spoken(kind: str, speaker: Character, text: str) -> str:
    return f"{speaker}: {text}" if kind == "say" else text


def _options(question: Question) -> Sequence[object]:
    # A replay does not know which characters were on offer. They follow from who is asked.
    return () if question.kind == "character" else question.options


class Sight:
    """Writes the events that a side is shown."""

    def __init__(self, sides: Sides) -> None:
        self.sides = sides

    def message(
        self, kind: str, speaker: Character, text: str, hearers: Collection[Character]
    ) -> str:
        """`hearers` are the members of one side who get the message."""
        roles = sorted(map(self.sides.role, hearers))
        return _SEPARATOR.join([_spoken(kind, speaker, text), kind, *roles])

    def website(self, to: Character, url: str, text: str) -> str | None:
        return _SEPARATOR.join([f"{text} <{url}>", str(to)])

    def prompt(self, question: Question) -> str | None:
        """Describes all that a `Prompt` shows. The results behind a Map's labels are not shown."""
        default = question.shown_default
        words = question.text if default is None else f"{question.text} (Enter: {default})"
        form = question.kind, question.bounds, question.anyone, question.together, question.seconds
        return _SEPARATOR.join(map(str, [words, question.to, form, *_options(question)]))

    def answer(self, result: str, label: str) -> str:
        return f"→ {label}"


class Format1Sight(Sight):
    """Writes the events that a policy file of format 1 is keyed by."""

    def message(
        self, kind: str, speaker: Character, text: str, hearers: Collection[Character]
    ) -> str:
        return _spoken(kind, speaker, text)

    def website(self, to: Character, url: str, text: str) -> str | None:
        return None

    def prompt(self, question: Question) -> str | None:
        if question.bounds:
            return f"{question.text} [{question.bounds[0]} to {question.bounds[1]}]"
        options = ", ".join(map(str, _options(question)))
        return None if question.kind == "text" else f"{question.text} [{options}]"

    def answer(self, result: str, label: str) -> str:
        return f"→ {result}"
