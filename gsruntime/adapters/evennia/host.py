"""An Evennia game as a `Host`. Like all of Evennia, it runs on the server's main thread."""

import html
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

from django.db.models import Q
from evennia.locks.lockhandler import check_perm
from evennia.objects.models import ObjectDB
from evennia.objects.objects import DefaultCharacter, DefaultRoom
from evennia.typeclasses.attributes import Attribute
from evennia.utils import logger
from evennia.utils.dbserialize import deserialize
from evennia.utils.utils import make_iter

from gsruntime import WORLD, Avatar, Character, InputError, Message, Teleport, printable
from gsruntime.adapters import players
from gsruntime.adapters.evennia import migrations, rights, rooms, store, transactions
from gsruntime.adapters.evennia.ids import character_of, is_destroyed, object_of
from gsruntime.adapters.evennia.places import EvenniaPlaces, is_character
from gsruntime.adapters.evennia.rights import account_of, is_npc, without_paths
from gsruntime.adapters.evennia.store import CATEGORY, EvenniaLog
from gsruntime.adapters.players import is_secret


def send(receiver: Any, text: str) -> None:
    """Send text so that Evennia obeys no colour code, link or $function in it."""
    # The web client would run the lines of one raw message together.
    for line in printable(text).split("\n"):
        forms = [(session, _for_session(session, line)) for session in receiver.sessions.all()]
        plain = line, {"raw": True}
        if all(form == plain for _, form in forms):
            receiver.msg(line, options={"raw": True})
            continue
        for session, (escaped, options) in forms:
            receiver.msg(escaped, session=session, options=options)


def _for_session(session: Any, line: str) -> tuple[str, dict[str, bool]]:
    """Escape a line for one client. Evennia escapes raw text only for the websocket client."""
    options = {"raw": True}
    if "ajax" in session.protocol_key and html.escape(line) != line:
        # client_raw says that the text is HTML already.
        line, options["client_raw"] = html.escape(line), True
    elif session.protocol_flags.get("MXP") and session.protocol_key.startswith("telnet"):
        line = html.escape(line, quote=False)
    if session.protocol_flags.get("SCREENREADER"):
        # That mode obeys codes even in raw text, and |/ would start a line.
        options["screenreader"] = False
    return line, options


_WORLD_KEYS = "gs:world"
# Evennia makes a regular expression of a name, with a part for each word.
_LONGEST_NAME = 80
# An Attribute's name, alone or with its category.
AttributeName = str | tuple[str, str | None]


def _beside(thing: Any) -> list[Any]:
    """What is in its room. A room is its own, and a thing that is carried has its bearer's."""
    room = thing and (thing.location or thing)
    if isinstance(room, DefaultCharacter):
        room = room.location
    return list(room.contents) if room else []


def _like(old: object, text: str, name: str) -> object:
    """Convert text to the type of the old value, since the game's own code expects that type."""
    if isinstance(old, str):
        return text
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        value = text
    if old is None:
        return text if value is None else value
    if isinstance(old, bool | float) and type(value) is int:
        return type(old)(value)
    if type(value) is not type(old):
        raise InputError(
            f"{name} holds a Python {type(old).__name__}, so it cannot be {text[:60]!r}."
        )
    return value


def _refuse_other_category(key: str) -> None:
    """Evennia caches an Attribute as `name-category`, so `x-bank` of `gs` is `x` of `bank-gs`."""
    words = key.lower().split("-")
    categories = ["-".join([*words[at:], CATEGORY]) for at in range(1, len(words))]
    if categories and (other := Attribute.objects.filter(db_category__in=categories).first()):
        raise InputError(
            f"Evennia would take the key {key[:60]!r} for an Attribute of the category "
            f"{other.category}. Give it another name."
        )


def _read_again(thing: Any, attribute: Any) -> None:
    if attribute:
        attribute.flush_from_cache(force=True)
    thing.attributes.reset_cache()


class EvenniaHost(EvenniaPlaces):
    """Keys are Attributes of the category `gs`, but for those that `mapping` names."""

    def __init__(self, mapping: Mapping[str, AttributeName] | None = None) -> None:
        self.runs, self.log = store.EvenniaRuns(), EvenniaLog()
        self._mapping = {
            key.casefold(): (key, *((name, None) if isinstance(name, str) else name))
            for key, name in (mapping or {}).items()
        }

    def find(self, *, name: str | None = None, id: str | None = None) -> Character | None:
        if name is None:
            thing = object_of(Character(id or "", ""))
            return character_of(thing) if thing else None
        if not name.isprintable():
            return None
        named = (x for x in rooms.with_name(name) if is_character(x) and not is_destroyed(x))
        return next(map(character_of, named), None)

    def matches(self, name: str, seeker: Any) -> list[Any]:
        """Find the nearby objects that match a name, using Evennia's own search."""
        if not (name.isprintable() and name.strip() and len(name) <= _LONGEST_NAME):
            return []
        # Given as candidates, or #12 would be looked for everywhere.
        near = [*dict.fromkeys([seeker.location or seeker, *_beside(seeker), *seeker.contents])]
        found = seeker.search(name, candidates=near, quiet=True, use_dbref=False, use_nicks=False)
        return [each for each in make_iter(found) if each in near]

    def search(self, name: str, seeker: Character) -> Character | None:
        found = self.matches(name, thing) if (thing := object_of(seeker)) else []
        return character_of(found[0]) if len(found) == 1 else None

    def near(self, character: Character) -> list[Character]:
        present = _beside(object_of(character))
        return [character_of(thing) for thing in present if is_character(thing)]

    def keys(self, character: Character) -> Mapping[str, object]:
        keys = (store.read(_WORLD_KEYS) or {}) if character == WORLD else self._own(character)
        keys = {key: keys[key] for key in keys if key.casefold() != store.TRIGGERS_KEY}
        triggers = store.triggers(character.id)
        return keys | {store.TRIGGERS_KEY: triggers} if triggers else keys

    def _own(self, character: Character) -> dict[str, object]:
        if not (thing := object_of(character)):
            return {}
        own = thing.attributes.get(category=CATEGORY, return_obj=True, return_list=True)
        # Evennia's cache also gives every category that ends in -gs.
        keys = {each.key: each.value for each in own if each and each.category.lower() == CATEGORY}
        keys |= store.secrets(character.id)
        for key, name, category in self._mapping.values():
            found = thing.attributes.get(name, category=category, return_obj=True)
            keys[key] = found.value if found else None
        return {key: deserialize(value) for key, value in keys.items()}

    def may_write(self, character: Character, key: str) -> bool:
        # Evennia would trim the name, and the write could not be read back.
        return key == key.strip()

    def commit(self, changes: Mapping[Character, Mapping[str, str | None]]) -> None:
        with self.transaction():
            for character, given in changes.items():
                if store.TRIGGERS_KEY in (keys := dict(given)):
                    store.set_triggers(character.id, keys.pop(store.TRIGGERS_KEY))
                    if not keys:
                        continue
                if character == WORLD:
                    merged = {**(store.read(_WORLD_KEYS) or {}), **keys}
                    store.write(_WORLD_KEYS, {k: v for k, v in merged.items() if v is not None})
                    continue
                if not (thing := object_of(character)):
                    raise InputError(f"{character} is no longer in the game.")
                for key, text in keys.items():
                    self._write(thing, key, text)

    def _write(self, thing: Any, key: str, text: str | None) -> None:
        _, name, category = self._mapping.get(key.casefold(), (key, key, CATEGORY))
        if key.casefold() not in self._mapping:
            _refuse_other_category(key)
            if is_secret(key):
                store.set_secret(character_of(thing).id, key, text)
                # The game's own code may have set it as an Attribute, which is removed.
                text = None
        attribute = thing.attributes.get(name, category=category, return_obj=True)
        transactions.on_rollback(partial(_read_again, thing, attribute))
        value: object = text
        if text is None:
            thing.attributes.remove(name, category=category)
            return
        if key.casefold() in self._mapping:
            value = _like(deserialize(attribute.value) if attribute else None, text, key)
        thing.attributes.add(name, value, category=category)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        is_outermost = not transactions.is_open()
        with transactions.transaction():
            if is_outermost:
                migrations.migrate()
            yield

    def deliver(self, message: Message) -> None:
        source = message.to or message.speaker
        thing = object_of(source) if source else None
        text = players.delivered(message, master=message.for_staff and rights.is_unconfined(thing))
        if message.kind == "say" and (speaker := message.speaker):
            if self._passes_for_another(speaker):
                text = f"(#{(object_of(speaker) or speaker).id}) {text}"
        if message.kind == "notice":
            text = without_paths(text)
        for receiver in dict.fromkeys([thing, *([] if message.to else _beside(thing))]):
            if receiver:
                send(receiver, text)

    def _passes_for_another(self, speaker: Character) -> bool:
        """Whether an object's name imitates a player's, or a mark such as `[dice]`."""
        if self.is_player(speaker):
            return False
        first = re.match(r"\w*", speaker.name)
        assert first
        names = Q(db_key__iexact=speaker.name) | Q(db_key__iexact=first[0])
        return not first[0] or any(map(account_of, ObjectDB.objects.filter(names)))

    def on_event(self, event: object) -> None:
        """Carry out a gsTeleport. One transaction moves the character and discards the event."""
        if not isinstance(event, Teleport):
            return
        named = ObjectDB.objects.search_object(event.landmark, use_dbref=False)
        room = next((each for each in named if isinstance(each, DefaultRoom)), None)
        with transactions.transaction():
            if not self.runs.take_letter(event.id) or not (thing := object_of(event.character)):
                return
            if not room:
                logger.log_err(f"gsTeleport: no room has the name or alias {event.landmark}.")
            elif thing.location != room:
                thing.move_to(room, move_type="teleport")

    def online(self, character: Character) -> bool:
        thing = object_of(character)
        return bool(thing and (thing.sessions.count() or is_npc(thing)))

    def player(self, character: Character) -> Avatar | None:
        thing = object_of(character)
        account = thing and account_of(thing)
        return Avatar(str(account.id), account.key) if account else None

    def has_permission(self, character: Character, permission: str) -> bool:
        thing = object_of(character)
        return bool(thing and check_perm(thing, permission))

    def may_edit(self, author: Character, character: Character) -> bool:
        builder, thing = object_of(author), object_of(character)
        if not (builder and thing):
            return False
        # A character that nobody is playing lacks its account's permissions.
        return rights.may_edit(builder, thing) or bool(
            not builder.account
            and (account := account_of(builder))
            and rights.may_edit(account, thing)
        )

    def outranks(self, character: Character, author: Character) -> bool:
        thing = object_of(character)
        return bool(thing and character.id != author.id and rights.belongs_to_admin(thing))
