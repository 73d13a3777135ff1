"""Copies a world file into a world's records, and back.

A server loads its file at every start, so loading must be safe to repeat. What play can change is
kept: characters, their places, keys and triggers. Exits and templates are replaced by the file's.

A file's character is usually found again by its name. That fails for one that a script destroyed,
and for a spawned one, whose label has another world's id. So those have a sheet under `@file:`,
which holds the id that the file's name stands for.
"""

import logging
from collections.abc import Mapping, Sequence

from gsruntime.values.kinds import WORLD, Character
from gsruntime.values.text import listed, loosely, printable
from gsruntime.world import pending
from gsruntime.world.catalogue import Catalogue
from gsruntime.world.file import WorldFile, template_of
from gsruntime.world.keys import TRIGGERS, Keys
from gsruntime.world.storage import definitions
from gsruntime.world.storage.records import Records, find, new_id
from gsruntime.world.triggers import (
    Trigger,
    identity,
    period,
    triggers_in,
    triggers_text,
    with_trigger,
)

DEFAULTS, CATALOGUE = "@defaults", "@catalogue"
_FILE = "@file:"
# An operator who edits one of these in the file expects it to take effect, so the log says how.
_HOW_TO_CHANGE = {
    DEFAULTS: "To change a default, use gsr world set defaults.KEY=VALUE.",
    CATALOGUE: "To replace the catalogue, use gsr world catalogue FILE.",
    WORLD.id: "To change a key, use gsr world set WORLD.KEY=VALUE.",
}

log = logging.getLogger("gsruntime")


def remember(records: Records, name: str, character: Character) -> None:
    """Record that a file has had its character of this name, so that no load adds another."""
    records.write(_FILE + loosely(name), {"id": character.id})


def id_of(records: Records, name: str) -> str | None:
    return records.keys(_FILE + loosely(name)).get("id")


def fill(records: Records, file: WorldFile) -> None:
    definitions.set_exits(records, file.exits)
    owners = {WORLD.name: WORLD} | _characters(records, file)
    sheets = {DEFAULTS: file.defaults, CATALOGUE: dict(file.catalogue.entries)}
    sheets[WORLD.id] = file.world
    sheets |= {x.id: file.characters[name] for name, x in owners.items() if x != WORLD}
    for owner, keys in sheets.items():
        present = records.keys(owner)
        if new := {key: keys[key] for key in keys if key not in present}:
            records.write(owner, new)
        if owner in _HOW_TO_CHANGE:
            if kept := [key for key in keys if key not in new and present[key] != keys[key]]:
                names, advice = printable(listed(kept, "and")), _HOW_TO_CHANGE[owner]
                log.info("The stored world keeps its own value of %s. %s", names, advice)
    for name, triggers in file.triggers.items():
        if name in owners:
            _add_triggers(records, owners[name], triggers)
    templates = {}
    for name, keys in file.templates.items():
        triggers = [_with_author(records, x) for x in file.template_triggers.get(name, ())]
        templates[name] = Keys(keys, {TRIGGERS: triggers_text(triggers)})
    definitions.set_templates(records, templates)


def _characters(records: Records, file: WorldFile) -> dict[str, Character]:
    """Find or add the file's characters. Those that were destroyed are left out."""
    found, missing = {}, []
    # All are looked for before any is added, since a new one's id may be in another one's label.
    for name in file.characters:
        if character := records.by_name(name):
            found[name] = character
        elif id := id_of(records, name):
            if character := records.by_id(id):
                found[name] = character
        elif template_of(name, file.templates) and (character := find(records, name)):
            remember(records, name, character)
            found[name] = character
        else:
            missing.append(name)
    for name in missing:
        definitions.check_exists(records, file.places.get(name, ""))
    for name in missing:
        template = template_of(name, file.templates)
        character = found[name] = Character(new_id(records), template or name)
        records.add(character, file.places.get(name, ""), spawned=bool(template))
        if template:
            remember(records, name, character)
    return found


def _with_author(records: Records, trigger: Trigger) -> Trigger:
    return trigger._replace(by=trigger.by and (records.by_name(trigger.by.name) or trigger.by))


def _add_triggers(records: Records, owner: Character, triggers: Sequence[Trigger]) -> None:
    """Attach those of the triggers that the owner does not have yet."""
    present = list(triggers_in(owner, records.keys(owner.id)))
    new = [each for each in triggers if identity(each) not in map(identity, present)]
    for each in new:
        present = with_trigger(present, _with_author(records, each)._replace(owner=owner))
    if new:
        records.write(owner.id, {TRIGGERS: triggers_text(present)})
    for each in filter(period, new):
        pending.save_timer(records.runs, each._replace(owner=owner), pending.UNSET)


def _plain_keys(keys: Mapping[str, str]) -> dict[str, str]:
    return {key: keys[key] for key in keys if key.casefold() != TRIGGERS}


def exported(records: Records) -> WorldFile:
    file = WorldFile(dict(records.keys(DEFAULTS)), world=_plain_keys(records.keys(WORLD.id)))
    file.catalogue = Catalogue(records.keys(CATALOGUE))
    file.exits = {x: definitions.exits(records, x) or {} for x in definitions.places(records)}
    for name, keys in definitions.templates(records).items():
        file.templates[name] = _plain_keys(keys)
        if triggers := triggers_in(Character("", name), keys):
            file.template_triggers[name] = list(triggers)
    for each in (*records.everyone(), WORLD):
        name, keys = each.name, records.keys(each.id)
        if each != WORLD:
            name = name if records.by_name(name) == each else f"{name}#{each.id}"
            file.characters[name] = _plain_keys(keys)
            if place := records.place(each):
                file.places[name] = place
        if triggers := triggers_in(each, keys):
            file.triggers[name] = list(triggers)
    return file
