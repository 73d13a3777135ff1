"""Keeps, in a path's overlay, all that decides which triggers its slice starts.

The entries belong to no character. Each is JSON, so that equal paths have equal overlays and merge.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, cast

from attrs import frozen

from gsruntime.language.builtins.context import Question
from gsruntime.odds.context import OddsContext
from gsruntime.odds.triggers.watch import CannotFollow, WatchedWorld, named
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import Character
from gsruntime.values.plain import encode
from gsruntime.values.text import shorten
from gsruntime.world.keys import EFFECTS
from gsruntime.world.triggers import CHANGE, Trigger, period

# What each watched key held when the slice began, in the order of the first writes.
_OLD = "old values"
# The same for each character's effects.
OLD_EFFECTS = "old effects"
# The ids of those whom the slice has spawned. What it writes to them is no `change`.
_NEW = "spawned"
# The events that the slice has fired.
EVENTS = "events"
# The seconds of the wait that has just ended the slice, or 0 for a prompt.
ENDED = "slice ended"
# How many of the command's words have answered prompts.
_WORDS = "words used"
# The keys that the script has read, and those of them that a trigger has changed since.
_READ, _STALE = "keys read", "keys changed"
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
    return run.world.written((character.id, folded), run.world.unwritten(character, folded))


def _watchers(run: OddsContext, owner: Character, folded: str) -> list[Trigger]:
    return [each for each in run.attached(owner) if each.on.casefold() == f"{CHANGE} {folded}"]


def note_due(run: OddsContext, name: str, seconds: float) -> None:
    """Note that the named trigger will do something that is not followed, after these seconds."""
    if (due := kept(run, DUE)) is None or seconds < due[1]:
        keep(run, DUE, [name, seconds])


@frozen
class Tracker:
    """Is told of what a builtin does. The script's first `words` prompts end no slice. Reads are
    noted only if it `may_conflict`, which is when a trigger can come between a read and a write.
    """

    words: int = 0
    may_conflict: bool = False

    def has_played(self, run: OddsContext) -> bool:
        return bool(cast(WatchedWorld, run.world.reader).followed)

    def spawning(self, run: OddsContext, character: Character) -> None:
        keep(run, _NEW, [*(kept(run, _NEW) or ()), character.id])
        if held(run, character, EFFECTS):
            keep(
                run,
                OLD_EFFECTS,
                [*(kept(run, OLD_EFFECTS) or ()), [character.id, character.name, None]],
            )
        for trigger in run.attached(character):
            if seconds := period(trigger):
                note_due(run, named(trigger), seconds)

    def check_known(self, run: OddsContext) -> None:
        if (due := kept(run, DUE)) and due[1] <= 0:
            raise CannotFollow(
                f"The odds depend on what {due[0]} does during the script's wait, or just as it"
                " ends, which they cannot follow. Change the wait, or run the rule directly."
            )

    def reading(self, run: OddsContext, character: Character, folded: str) -> None:
        self.check_known(run)
        if self.may_conflict:
            place, read = [character.id, character.name, folded], kept(run, _READ) or []
            if place not in read:
                keep(run, _READ, sorted([*read, place]))
            if stale := kept(run, _STALE):
                keep(run, _STALE, [each for each in stale if each[:3] != place])

    def check_unchanged(self, run: OddsContext, character: Character, key: str) -> None:
        folded = key.casefold()
        for id, _, name, seen in (kept(run, _STALE) or ()) if self.may_conflict else ():
            if (id, name) == (character.id, folded) and held(run, character, folded) != seen:
                message = f"{shorten(key)} of {character} changed while the script was waiting."
                hint = "Read it again after the prompt, or use gsAddKV or gsSetAdd."
                raise Fault(message, hint, "conflict")

    def writing(self, run: OddsContext, character: Character, key: str) -> None:
        self.check_unchanged(run, character, key)
        place = [character.id, character.name, folded := key.casefold()]
        if self.may_conflict and (stale := kept(run, _STALE)):
            keep(run, _STALE, [each for each in stale if each[:3] != place])
        if folded == EFFECTS:
            old = kept(run, OLD_EFFECTS) or []
            if all(each[0] != character.id for each in old):
                keep(run, OLD_EFFECTS, [*old, [*place[:2], held(run, character, folded)]])
        if _watchers(run, character, folded) and character.id not in (kept(run, _NEW) or ()):
            old = kept(run, _OLD) or []
            if all(each[:3] != place for each in old):
                keep(run, _OLD, [*old, [*place, held(run, character, folded)]])

    def firing(
        self, run: OddsContext, owner: Character, fields: dict[str, Any], target: Character
    ) -> None:
        if any(each.on == fields["name"] for each in run.attached(owner)):
            event = [owner.id, owner.name, fields, encode(target)]
            keep(run, EVENTS, [*(kept(run, EVENTS) or ()), event])

    def asking(self, run: OddsContext, question: Question) -> None:
        if question.to == run.caller and (used := kept(run, _WORDS) or 0) < self.words:
            keep(run, _WORDS, used + 1)
        else:
            keep(run, ENDED, (question.seconds or 0) if question.kind == "wait" else 0)


def take_firings(run: OddsContext) -> list[Firing]:
    """The triggers that the slice of `run` starts, in the order of live play."""
    found = []
    taken(run, _NEW)
    for id, name, folded, was in taken(run, _OLD) or ():
        owner, default = Character(id, name), run.default_key(folded) or ""
        old, new = (default if x is None else x for x in (was, held(run, owner, folded)))
        for trigger in _watchers(run, owner, folded) if old != new else ():
            key = trigger.on.partition(" ")[2]
            event = {"name": CHANGE, "data": "", "key": key, "old": old, "new": new}
            found.append(Firing(trigger, {"EVENT": {"Map": event}, "TARGET": encode(run.caller)}))
    for id, name, fields, target in taken(run, EVENTS) or ():
        listening = (x for x in run.attached(Character(id, name)) if x.on == fields["name"])
        found += (Firing(x, {"EVENT": {"Map": fields}, "TARGET": target}) for x in listening)
    return found


@contextmanager
def noting_conflicts(run: OddsContext) -> Iterator[None]:
    """Note which of the keys that the script has read are changed by the triggers played inside."""
    read, stale = taken(run, _READ) or [], taken(run, _STALE) or []
    before = [held(run, Character(id, name), key) for id, name, key in read]
    yield
    for (id, name, key), was in zip(read, before, strict=True):
        is_new = all(each[:3] != [id, name, key] for each in stale)
        if is_new and held(run, Character(id, name), key) != was:
            stale.append([id, name, key, was])
    keep(run, _READ, read)
    keep(run, _STALE, sorted(stale, key=str))


def forget_reads(run: OddsContext) -> None:
    keep(run, _READ, None)
    keep(run, _STALE, None)
