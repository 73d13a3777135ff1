"""`Trigger`, a script that is attached to a character, with its checks and its stored form.

A character's triggers are JSON in its `gs.triggers` key. A slice that writes a key has already read
its owner's keys, so looking for `change` triggers costs no extra query.
"""

import json
import logging
import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from gsruntime.values.errors import InputError
from gsruntime.values.kinds import WORLD, Character
from gsruntime.values.text import printable, quoted
from gsruntime.values.words import mentions, spaced_words
from gsruntime.world.confinement import Confinement, matches, read_rules, stored_confinement
from gsruntime.world.keys import LONGEST_NAME, TRIGGERS
from gsruntime.world.messages import dumps

MOST_TRIGGERS = 32
LEAST_SECONDS, MOST_SECONDS = 1, 366 * 24 * 3600
HOST_EVENTS = ("enter", "leave", "say", "touch")
CHANGE, EVERY, BEFORE, SAY = "change", "every", "before", "say"
_LONGEST_EVENT = 300


class Trigger(NamedTuple):
    """A script that runs `on` an event, with its `owner` as CALLER. `by` is who attached it."""

    owner: Character
    script: str
    on: str
    confinement: Confinement | None = None
    by: Character | None = None

    def __str__(self) -> str:
        """One line of plain text."""
        notes = (f", by {self.by}" if self.by else "") + (", confined" if self.confinement else "")
        return printable(f"{self.owner}: {self.script} on {self.on}{notes}")


def identity(trigger: Trigger) -> str:
    """What makes a trigger unique among its owner's: its script and its event."""
    return f"{trigger.script} {trigger.on.casefold()}"


def period(trigger: Trigger) -> float | None:
    name, _, seconds = trigger.on.partition(" ")
    return float(seconds) if name == EVERY else None


def is_event_name(text: str) -> bool:
    return len(text) <= LONGEST_NAME and bool(re.fullmatch(r"\w[\w.:-]*", text))


def checked_event(text: str) -> str:
    """Check an event and return its standard spelling. The key of a `change` keeps its case."""
    is_line = len(text) <= _LONGEST_EVENT and text.isprintable()
    name, _, rest = text.strip().partition(" ") if is_line else ("", "", "")
    name, rest = name.casefold(), rest.strip()
    if name == CHANGE:
        if not rest:
            raise InputError('change needs a key, as in "change Health.Health".')
        return f"{name} {rest}"
    if name == EVERY:
        if not re.fullmatch(r"[0-9]+(\.[0-9]+)?", rest):
            raise InputError('every needs a number of seconds, as in "every 30".')
        if not LEAST_SECONDS <= float(rest) <= MOST_SECONDS:
            raise InputError(f"every takes from {LEAST_SECONDS} to {MOST_SECONDS:,} seconds.")
        return f"{name} {float(rest):.12g}"
    if name == BEFORE and rest:
        first = rest.split()[0].casefold()
        if first in (CHANGE, EVERY, BEFORE):
            raise InputError(f'before needs an action, as in "before leave", and not {first}.')
        return f"{name} {checked_event(rest)}"
    if name == SAY and rest:
        if not (words := spaced_words(rest).strip()):
            raise InputError('say needs a word to listen for, as in "say friend", or nothing.')
        return f"{name} {unicodedata.normalize('NFC', words)}"
    if rest or not is_event_name(name):
        raise InputError(
            f"{quoted(printable(text))} is not an event. Use enter, leave, say, touch,"
            " change KEY, every SECONDS, or one word of your own. There are also say WORD and"
            " before EVENT."
        )
    return name


def checked_host_event(text: str) -> str:
    """Check the name of an event that a host fires or asks about."""
    name, _, rest = (event := checked_event(text)).partition(" ")
    if name in (CHANGE, EVERY):
        raise InputError(f"Only the runtime fires {quoted(event)}.")
    if rest:
        hint = "Pass the words as its data." if name == SAY else "Leave out before."
        raise InputError(f"The event's name is one word, unlike {quoted(event)}. {hint}")
    return name


def hears(trigger: Trigger, event: str, data: object = "") -> bool:
    """Whether an event, such as `say` or `before leave`, starts the trigger."""
    if trigger.on == event:
        return True
    if event not in (SAY, f"{BEFORE} {SAY}") or not trigger.on.startswith(f"{event} "):
        return False
    return isinstance(data, str) and mentions(data, trigger.on.removeprefix(event))


def is_script_name(script: object) -> bool:
    is_short = isinstance(script, str) and len(script) <= LONGEST_NAME
    return bool(is_short and re.fullmatch(r"([\w-]+/)*(?!\d)[\w$]+", str(script)))


def check_script_name(script: object) -> None:
    if not is_script_name(script):
        raise InputError(
            f"A trigger needs a script's name, with no .gs, unlike"
            f" {quoted(printable(str(script)))}."
        )


def check_watched_key(trigger: Trigger, confinement: Confinement | None) -> None:
    """A change event carries the key's values, so a confined script must be allowed to read it."""
    name, _, key = trigger.on.partition(" ")
    if name != CHANGE or not confinement:
        return
    whom = "caller", "near", "world" if trigger.owner == WORLD else "anyone"
    rules = read_rules(confinement, key)
    if not any(each in whom and matches(patterns, key) for each, patterns in rules):
        raise InputError(f"Its confinement may not read {key} of {trigger.owner}, so not watch it.")


def with_trigger(present: Sequence[Trigger], new: Trigger) -> list[Trigger]:
    """Add a trigger to the list, in place of any that has the same script and event."""
    check_watched_key(new, new.confinement)
    triggers = {identity(each): each for each in (*present, new)}
    if len(triggers) > MOST_TRIGGERS:
        raise InputError(f"{new.owner} has {MOST_TRIGGERS} triggers, and may have no more.")
    return list(triggers.values())


def triggers_text(triggers: Sequence[Trigger]) -> str | None:
    data = [
        {"script": each.script, "on": each.on}
        | ({"confinement": each.confinement.to_data()} if each.confinement else {})
        | ({"by": [each.by.id, each.by.name]} if each.by else {})
        for each in triggers
    ]
    return dumps(data) if data else None


def trigger_keys(triggers: Sequence[Trigger]) -> dict[str, str]:
    """Check a template's triggers, and return the keys that hold them. Owners are ignored."""
    checked: list[Trigger] = []
    for each in triggers:
        check_script_name(each.script)
        checked = with_trigger(checked, each._replace(on=checked_event(each.on)))
    return {TRIGGERS: text} if (text := triggers_text(checked)) else {}


def triggers_in(owner: Character, keys: Mapping[str, str]) -> tuple[Trigger, ...]:
    """The triggers stored in the owner's keys. `keys` must ignore case."""
    text = keys.get(TRIGGERS)
    return _parsed(owner.id, owner.name, text) if text else ()


@lru_cache(maxsize=1024)
def _parsed(id: str, name: str, text: str) -> tuple[Trigger, ...]:
    try:
        return tuple(
            Trigger(
                Character(id, name),
                str(each["script"]),
                checked_event(each["on"]),
                stored_confinement(each["confinement"]) if "confinement" in each else None,
                Character(*each["by"]) if "by" in each else None,
            )
            for each in json.loads(text)
        )
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, InputError):
        logging.getLogger("gsruntime").error("%s of %s is damaged, and ignored", TRIGGERS, name)
        return ()
