"""The parts of `EvenniaHost` that let scripts move, spawn and destroy Evennia's objects.

Hooks that can refuse run inside the slice's transaction, and a refusal fails the slice. Hooks that
only react run after the commit, since what they tell players cannot be taken back.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

from django.conf import settings
from evennia import create_object
from evennia.objects.models import ObjectDB
from evennia.objects.objects import DefaultCharacter, DefaultExit, DefaultRoom
from evennia.prototypes.spawner import spawn
from evennia.utils import logger

from gsruntime import Character, InputError
from gsruntime.adapters.evennia import ids, prototypes, rights, rooms, store
from gsruntime.adapters.evennia.ids import character_of, object_of
from gsruntime.adapters.evennia.rights import account_of
from gsruntime.adapters.evennia.transactions import call_after_commit, on_rollback, transaction
from gsruntime.protocols import Veto

_HOW: dict[str, Any] = {"move_type": "move", "by_script": True}


def is_character(thing: Any) -> bool:
    """What a script spawns is a character to scripts, whatever its typeclass."""
    return isinstance(thing, DefaultCharacter) or ids.is_spawned(thing)


def _existing(character: Character) -> Any:
    if not (thing := object_of(character)):
        raise InputError(f"{character} is no longer in the game.")
    return thing


def _room(place: str) -> Any:
    if not (room := rooms.room_named(place)):
        raise InputError(f"There is no room {place}.")
    return room


def _is_fixed(thing: Any) -> bool:
    return isinstance(thing, DefaultRoom | DefaultExit) or bool(thing.destination)


def _put(thing: Any, room: Any) -> None:
    on_rollback(partial(_put_back, thing, thing.location, room))
    thing.location = room


def _put_back(thing: Any, source: Any, room: Any) -> None:
    thing.db_location = source
    for each in filter(None, (source, room)):
        each.contents_cache.init()


def _after_commit(*hooks: Callable[[], object]) -> None:
    for hook in hooks:
        call_after_commit(partial(_logging_errors, hook))


def _logging_errors(hook: Callable[[], object]) -> None:
    try:
        hook()
    except Exception:
        logger.log_trace()


def _arrive(thing: Any, source: Any, room: Any) -> None:
    if thing.pk and thing.location == room:
        room.at_object_receive(thing, source, **_HOW)
        thing.at_post_move(source, **_HOW)


def _delete(thing: Any) -> None:
    if thing.pk:
        # The hook has already agreed, in the slice's transaction.
        thing.at_object_delete = lambda: True
        thing.delete()


def delete_destroyed() -> None:
    """Finish the deletions that a crash interrupted."""
    for thing in ids.destroyed():
        _logging_errors(partial(_delete, thing))


@contextmanager
def _faulty_prototype(name: str, kind: type[Exception]) -> Iterator[None]:
    """A prototype or its hooks may raise anything. That fails the script, and not the game."""
    try:
        yield
    except InputError as error:
        raise kind(str(error)) from None
    except Exception:
        logger.log_trace()
        raise kind(f"The prototype {name} is faulty. The server's log has the cause.") from None


def _author_passes(author: Character, test: Callable[[Any], object]) -> bool:
    """Whether the author is still a builder, and passes a test of Evennia's locks."""
    if not (builder := object_of(author)):
        return False
    # A character that nobody is playing lacks its account's permissions.
    forms = [builder] if builder.account else [*filter(None, (builder, account_of(builder)))]
    return any(map(rights.is_builder, forms)) and any(map(test, forms))


class EvenniaPlaces:
    # The name of each key in GS_KEYS, with the name and category of its Attribute.
    _mapping: Mapping[str, tuple[str, str, str | None]]

    def place_of(self, character: Character) -> str:
        return rooms.place_of(object_of(character))

    def find_place(self, name: str) -> str | None:
        return rooms.place_of(rooms.room_named(name)) or None

    def place_owner(self, place: str) -> Character | None:
        return character_of(room) if (room := rooms.room_named(place)) else None

    def exits_from(self, place: str) -> dict[str, str]:
        exits = rooms.exits_of(rooms.room_named(place))
        return {direction: rooms.place_of(each.destination) for direction, each in exits.items()}

    def characters_in(self, place: str) -> list[Character]:
        """Objects that have triggers are included, so that they can refuse or hear a gsMove."""
        room = rooms.room_named(place)
        things = {character_of(x): x for x in sorted(room.contents if room else (), key=_number)}
        listening = store.having_triggers([each.id for each in things])
        return [each for each, x in things.items() if is_character(x) or each.id in listening]

    def is_player(self, character: Character) -> bool:
        return bool((thing := object_of(character)) and account_of(thing))

    def online_players(self) -> list[Character]:
        played = ObjectDB.objects.filter(db_account__isnull=False).order_by("id")
        return [character_of(each) for each in played if each.sessions.count()]

    def may_move(self, character: Character, place: str, author: Character | None) -> bool:
        """An author needs what Evennia's `teleport` needs, or control of the thing's locks."""
        if not (thing := object_of(character)):
            return False
        if author is None:
            # A character whose player has logged out is off the map, and must stay so.
            return not _is_fixed(thing) and bool(thing.location or not account_of(thing))
        room = rooms.room_named(place)
        return bool(room and room.access(thing, "teleport_here")) and _author_passes(
            author, lambda x: thing.access(x, "teleport") or thing.access(x, "control")
        )

    def move_character(self, character: Character, place: str) -> None:
        thing, room = _existing(character), _room(place)
        if (source := thing.location) == room:
            return
        with transaction():
            if not (
                thing.at_pre_move(room, **_HOW)
                and (not source or source.at_pre_object_leave(thing, room, **_HOW))
                and room.at_pre_object_receive(thing, source, **_HOW)
            ):
                raise Veto(f"The game does not let {character} go to {place}.")
            _put(thing, room)
            if source:
                _after_commit(partial(source.at_object_leave, thing, room, **_HOW))
            _after_commit(partial(_arrive, thing, source, room))

    def find_template(self, name: str) -> tuple[str, Mapping[str, object]] | None:
        mapped = {(each, category): key for key, each, category in self._mapping.values()}
        prototype = prototypes.named(name)
        with _faulty_prototype(name, Veto):
            return prototypes.template(prototype, mapped) if prototype else None

    def may_spawn(self, template: str, place: str, author: Character | None) -> bool:
        """An author needs what Evennia's `spawn` needs, and the right to teleport to the room."""
        prototype, room = prototypes.named(template), rooms.room_named(place)
        if not (prototype and room):
            return False
        if author is None:
            return True
        locks = prototype.get("prototype_locks", "")
        return _author_passes(
            author,
            lambda x: (
                x.locks.check_lockstring(x, locks, access_type="spawn", default=True)
                and room.access(x, "teleport_here")
            ),
        )

    def spawn_character(self, character: Character, template: str | None, place: str) -> None:
        room = _room(place)
        with transaction():
            if template is None:
                thing = create_object(settings.BASE_CHARACTER_TYPECLASS, character.name)
            elif prototype := prototypes.named(template):
                with _faulty_prototype(template, InputError):
                    [thing] = spawn({**prototype, "location": None})
            else:
                raise InputError(f"There is no prototype {template}.")
            if thing.key != character.name:
                thing.key = character.name
            ids.give_id(thing, character.id)
            _put(thing, room)
            _after_commit(partial(_arrive, thing, None, room))

    def may_destroy(self, character: Character, author: Character | None) -> bool:
        """An author needs what Evennia's `destroy` needs."""
        if not (thing := object_of(character)):
            return False
        if author is None:
            # Evennia would also delete the exits that lead into the thing, or out of it.
            has_exits = thing.exits or ObjectDB.objects.filter(db_destination=thing).exists()
            is_home = thing.dbref == settings.DEFAULT_HOME
            return not (_is_fixed(thing) or account_of(thing) or has_exits or is_home)
        return _author_passes(
            author, lambda x: thing.access(x, "delete") or thing.access(x, "control")
        )

    def destroy_character(self, character: Character) -> None:
        thing = _existing(character)
        with transaction():
            if not (self.may_destroy(character, None) and thing.at_object_delete()):
                raise Veto(f"The game does not let {character} be destroyed.")
            _put(thing, None)
            store.set_triggers(character.id, None)
            ids.mark_destroyed(thing)
            _after_commit(partial(_delete, thing))


def _number(thing: Any) -> int:
    return int(thing.id)
