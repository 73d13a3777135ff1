"""Builtins that ask the host about players and permissions, or have it do something.

One that has the host do something first calls a `require_` method of the context, which names the
right that confined code needs for it.
"""

import re
from collections.abc import Callable
from fnmatch import fnmatchcase

from gsruntime.language.builtins.builtin import BuiltinGroup, Effect, Speech, Trait
from gsruntime.language.builtins.catalogue import held, known
from gsruntime.language.builtins.context import Context
from gsruntime.language.builtins.people import is_online
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import Character, Container, List, Value, size_of
from gsruntime.values.text import one_line, printable, quoted, shorten
from gsruntime.world.keys import PERMISSIONS
from gsruntime.world.triggers import CHANGE, EVERY, HOST_EVENTS, is_event_name

group = BuiltinGroup("Players, permissions, events and the game's commands")


@group("gsGetPlayersName", Effect.READS, fails=False)
def player_name(run: Context, character: Character) -> str:
    """The name of the character's player, or `""` if it has none."""
    player = run.player(character)
    return player.name if player else ""


@group("gsGetPlayersUUID", Effect.READS, fails=False)
def player_id(run: Context, character: Character) -> str:
    """The id of the character's player, or `""` if it has none."""
    player = run.player(character)
    return player.id if player else ""


def _is_permitted(run: Context, character: Character, permission: str) -> bool:
    """Ask the host, or read the character's own list if the host has no `has_permission`.

    That the host has none is journalled too, since it may gain one while the run waits.
    """
    ask = run.adapter.has_permission
    answer = run.observe(
        "permission", lambda *asked: bool(ask(*asked)) if ask else -1, character, permission
    )
    if answer >= 0:
        return bool(answer)
    patterns = held(run, character, PERMISSIONS, list)
    run.pay(len(patterns) * (2 + len(permission) // 16))
    return any(fnmatchcase(permission.casefold(), each.casefold()) for each in patterns)


@group("gsHasPermission", Effect.READS)
def has_permission(run: Context, permission: str) -> int:
    """1 if CALLER has this permission, and otherwise 0."""
    run.pay_characters(len(permission))
    return int(_is_permitted(run, run.caller, permission))


def require(
    needed: Callable[[list[str]], str], run: Context, actor: Character, texts: List
) -> None:
    """Check a command's permission. CALLER needs it too, or a script could borrow anyone's."""
    permission = needed(texts.items)
    for character in dict.fromkeys((run.caller, actor)):
        if not _is_permitted(run, character, permission):
            raise Fault(f"{character} lacks the permission {shorten(permission)}.")


@group("gsTeleport", Effect.ACTS, traits=Trait.NEEDS_OWN_GRANT)
def teleport(run: Context, character: Character, landmark: str) -> int:
    """Sends the host a `Teleport` event, to move the character to a landmark. It is an error if the
    character is offline.
    """
    name = known(run, "landmarks", landmark)["name"]
    if not is_online(run, character):
        raise Fault(f"{character} is offline, and cannot be teleported.")
    run.require_change(character, "gs.place")
    run.act("gsTeleport", (character, name))
    return 0


@group("gsOfferWebsite", Effect.ACTS, traits=Trait.NEEDS_OWN_GRANT)
def offer_website(run: Context, character: Character, url: str, text: Speech) -> int:
    """Sends the host a `WebsiteOffer` event and gives 0. If the character is offline, it only gives
    1.
    """
    run.pay_characters(len(url))
    if not (re.fullmatch(r"(?i)https?://\S+", url) and url.isprintable()):
        raise Fault(f"{quoted(url)} is not an http:// or https:// address.")
    if not is_online(run, character):
        return 1
    run.require_speech("private", character)
    run.act("gsOfferWebsite", (character, url, text))
    return 0


@group("gsObjectEmitLinkMessage", Effect.ACTS, traits=Trait.NEEDS_OWN_GRANT, fails=False)
def link_message(run: Context, uuid: str, number: int, text: Speech, key: str) -> int:
    """Sends the host a `LinkMessage` event for the object with this id."""
    run.act("gsObjectEmitLinkMessage", (uuid, number, text, key))
    return 0


# The name of gsFire's act. It starts with @ so that no host's builtin can have it.
FIRE = "@fire"
_STEPS_PER_ITEM = 4
# Each of a character's 32 triggers builds its own copy, and a List or Map is slow to build.
_STEPS_PER_INNER_CONTAINER = 250


def _inner_containers(data: Value) -> int:
    count, waiting = 0, [data]
    while waiting:
        items = waiting.pop().items
        values = items.values() if isinstance(items, dict) else items
        inner = [each for each in values if isinstance(each, Container)]
        count += len(inner)
        waiting += inner
    return count


@group("gsFire", Effect.ACTS, traits=Trait.NEEDS_OWN_GRANT)
def fire(run: Context, character: Character, name: str, data: Value = None) -> int:
    """Fires an event of your own. After the commit, the character's
    [triggers](../running/triggers.md) for that event run, with this script's CALLER as their
    TARGET.
    """
    run.pay_characters(len(name))
    if not is_event_name(folded := name.casefold()):
        raise Fault(f"{quoted(printable(name))} cannot be an event's name.", "Use one word.")
    if folded in (*HOST_EVENTS, CHANGE, EVERY):
        raise Fault(f"Only the game fires {folded}.", "Use a name of your own.")
    # The data is written out, and read again for each trigger.
    if isinstance(data, Container):
        run.pay(_STEPS_PER_ITEM * size_of(data))
        # A replay starts no trigger.
        run.pay(0 if run.replaying else _STEPS_PER_INNER_CONTAINER * _inner_containers(data))
    run.require_change(character, f"gs.events.{folded}")
    run.act(FIRE, (character, folded, "" if data is None else data))
    return 0


# The name of gsDo's act.
DO = "@do"
LONGEST_COMMAND = 1000
NO_COMMANDS = (
    "This game takes no commands from scripts.",
    "For gsDo, give the host a method do(character, command), or pass do= to Runtime.",
)


@group("gsDo", Effect.ACTS, traits=Trait.NEEDS_OWN_GRANT)
def do(run: Context, command: str) -> int:
    """After the commit, queues the command as if CALLER had typed it. Always gives 0."""
    if len(command) > LONGEST_COMMAND:
        raise Fault(f"A command has at most {LONGEST_COMMAND:,} characters.")
    run.pay_characters(len(command))
    if not command.strip() or one_line(command) != command:
        raise Fault("A command is one line of text, without control characters.")
    run.require_command()
    run.act(DO, (run.caller, command.strip()))
    return 0
