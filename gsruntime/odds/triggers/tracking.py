"""Keeps, in a path's overlay, all that decides which triggers its slice starts.

The entries belong to no character. Each is JSON, so that equal paths have equal overlays and merge.
"""

import json
from typing import Any, NamedTuple

from gsruntime.language.builtins.context import Question
from gsruntime.odds.context import OddsContext
from gsruntime.odds.triggers.watch import CannotFollow
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import Character
from gsruntime.values.plain import encode
from gsruntime.values.text import shorten
from gsruntime.world.keys import TRIGGERS
from gsruntime.world.triggers import CHANGE, Trigger, triggers_in

# What each watched key held when the slice began, in the order of the first writes.
_OLD = "old values"
# The events that the slice has fired.
_EVENTS = "events"
# The seconds of the wait that has just ended the slice, or 0 for a prompt.
ENDED = "slice ended"
# How many of the command's words have answered prompts.
_WORDS = "words used"
# The keys that the script has read, and those of them that a trigger has changed since.
READ, STALE = "keys read", "keys changed"
# The trigger that will go on soonest, and after how many seconds. At 0 the world is not known.
DUE = "trigger due"


class Firing(NamedTuple):
    """A trigger whose event has happened, with its variables in stored form."""

    trigger: Trigger
    variables: dict[str, Any]


def kept(run: OddsContext, name: str) -> Any:
    return json.loads(run.world.written(("", name), None) or "null")


def keep(run: OddsContext, name: str, value: object) -> None:
    text = None if value in (None, [], {}) else json.dumps(value)
    run.world.write(("", name), text, None)


def taken(run: OddsContext, name: str) -> Any:
    if (value := kept(run, name)) is not None:
        keep(run, name, None)
    return value


def held(run: OddsContext, character: Character, folded: str) -> str | None:
    """A key's value on this path. Unlike `own_key`, it does not count as the script's read."""
    return run.world.written((character.id, folded), run.world.reader.current(character, folded))


def attached(run: OddsContext, owner: Character) -> tuple[Trigger, ...]:
    return triggers_in(owner, {TRIGGERS: held(run, owner, TRIGGERS) or ""})


def _watchers(run: OddsContext, owner: Character, folded: str) -> list[Trigger]:
    return [each for each in attached(run, owner) if each.on.casefold() == f"{CHANGE} {folded}"]


def note_due(run: OddsContext, name: str, seconds: float) -> None:
    """Note that the named trigger will do something that is not followed, after these seconds."""
    if (due := kept(run, DUE)) is None or seconds < due[1]:
        keep(run, DUE, [name, seconds])


class Tracker(NamedTuple):
    """Is told of what a builtin does. The script's first `words` prompts end no slice. Reads are
    noted only if it `waits`, since only then can a trigger come between a read and a write.
    """

    words: int = 0
    waits: bool = False

    def reading(self, run: OddsContext, character: Character, folded: str) -> None:
        if (due := kept(run, DUE)) and due[1] <= 0:
            raise CannotFollow(
                f"The odds depend on what {due[0]} does after it waits, which they cannot follow."
                " Ask about the world before that time, or call its rule from the script."
            )
        if self.waits:
            place, read = [character.id, character.name, folded], kept(run, READ) or []
            if place not in read:
                keep(run, READ, sorted([*read, place]))
            if stale := kept(run, STALE):
                keep(run, STALE, [each for each in stale if each[:3] != place])

    def check_unchanged(self, run: OddsContext, character: Character, key: str) -> None:
        folded = key.casefold()
        for id, _, name, seen in (kept(run, STALE) or ()) if self.waits else ():
            if (id, name) == (character.id, folded) and held(run, character, folded) != seen:
                message = f"{shorten(key)} of {character} changed while the script was waiting."
                hint = "Read it again after the prompt, or use gsAddKV or gsSetAdd."
                raise Fault(message, hint, "conflict")

    def writing(self, run: OddsContext, character: Character, key: str) -> None:
        self.check_unchanged(run, character, key)
        place = [character.id, character.name, folded := key.casefold()]
        if self.waits and (stale := kept(run, STALE)):
            keep(run, STALE, [each for each in stale if each[:3] != place])
        if _watchers(run, character, folded):
            old = kept(run, _OLD) or []
            if all(each[:3] != place for each in old):
                keep(run, _OLD, [*old, [*place, held(run, character, folded)]])

    def firing(
        self, run: OddsContext, owner: Character, fields: dict[str, Any], target: Character
    ) -> None:
        if any(each.on == fields["name"] for each in attached(run, owner)):
            event = [owner.id, owner.name, fields, encode(target)]
            keep(run, _EVENTS, [*(kept(run, _EVENTS) or ()), event])

    def asking(self, run: OddsContext, question: Question) -> None:
        if question.to == run.caller and (used := kept(run, _WORDS) or 0) < self.words:
            keep(run, _WORDS, used + 1)
        else:
            keep(run, ENDED, (question.seconds or 0) if question.kind == "wait" else 0)


def take_firings(run: OddsContext) -> list[Firing]:
    """The triggers that the slice of `run` starts, in the order of live play."""
    found = []
    for id, name, folded, was in taken(run, _OLD) or ():
        owner, default = Character(id, name), run.default_key(folded) or ""
        old, new = (default if x is None else x for x in (was, held(run, owner, folded)))
        for trigger in _watchers(run, owner, folded) if old != new else ():
            key = trigger.on.partition(" ")[2]
            event = {"name": CHANGE, "data": "", "key": key, "old": old, "new": new}
            found.append(Firing(trigger, {"EVENT": {"Map": event}, "TARGET": encode(run.caller)}))
    for id, name, fields, target in taken(run, _EVENTS) or ():
        listening = (x for x in attached(run, Character(id, name)) if x.on == fields["name"])
        found += (Firing(x, {"EVENT": {"Map": fields}, "TARGET": target}) for x in listening)
    return found
