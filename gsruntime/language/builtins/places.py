"""Builtins for places, moving, spawning and destroying.

They read through `Context.survey`, which sees the run's own moves, and change things through
`Context.spawn` and `Context.relocate`. Those that change things check a confinement first, and then
work unconfined, since they must look at places that the script itself may not see.
"""

from collections.abc import Callable, Mapping

from gsruntime.language.builtins.builtin import BuiltinGroup, Effect, Trait
from gsruntime.language.builtins.context import Context
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import Character, List, Map
from gsruntime.values.plain import from_python
from gsruntime.values.text import did_you_mean, printable, quoted
from gsruntime.values.types import Type
from gsruntime.world.keys import PLACE
from gsruntime.world.layout import Layout

group = BuiltinGroup("Places and spawning")

# The act that starts the triggers of several owners, after the commit.
ANNOUNCE = "@announce"


def announce(
    run: Context, owners: List, event: str, target: Character, fields: Mapping[str, str | int]
) -> None:
    """Fire one of the game's own events. `fields` are added to its EVENT."""
    if owners.items:
        run.act(ANNOUNCE, (owners, event, target, from_python(run, dict(fields))))


def _known_place(layout: Layout, name: str) -> str:
    if (place := layout.find_place(name)) is None:
        raise Fault(f"There is no place named {quoted(printable(name))}.")
    return place


def _place_named(run: Context, name: str) -> str:
    run.pay_characters(len(name))
    try:
        return str(run.unconfined.survey("find place", _known_place, name))
    except Fault as fault:
        if fault.kind != "runtime" or not run.adapter.places:
            raise
        raise Fault(fault.message, lambda: _near_name(run, name)) from None


def _near_name(run: Context, name: str) -> str | None:
    """A hint from the caller's surroundings. A direction in place of a place is a common slip."""
    layout = run.unconfined.layout()
    try:
        exits = layout.exits_from(here := layout.place_of(run.caller))
    except Fault:
        return None
    if name in exits:
        return f"For the place that an exit leads to, use gsExits(place)[{quoted(name)}]."
    return did_you_mean(name, [here, *exits.values()])


def _is_allowed(run: Context, allows: Callable[[Character | None], object]) -> bool:
    """Whether the host allows something to scripts, and to each author of a confined one."""
    return all(map(allows, (None, *run.authors())))


@group("gsPlace", Effect.READS)
def place_of(run: Context, character: Character) -> str:
    """The place where the character is."""
    return str(run.survey("place", Layout.place_of, character))


@group("gsExits", Effect.READS, typed=lambda _: Type(Map, Type(str)))
def exits(run: Context, place: str) -> Map:
    """A Map from each direction out of the place to the place that it leads to."""
    run.require_sight(place)
    found: Map = run.unconfined.survey("exits", Layout.exits_from, _place_named(run, place))
    return found


@group("gsInPlace", Effect.READS, typed=lambda _: Type(List, Type(Character)))
def in_place(run: Context, place: str) -> List:
    """Every character in the place."""
    run.require_sight(place)
    found: List = run.unconfined.survey("in place", Layout.characters_in, _place_named(run, place))
    return found


@group(
    "gsOnline",
    Effect.READS,
    traits=Trait.NEEDS_OWN_GRANT,
    typed=lambda _: Type(List, Type(Character)),
)
def online(run: Context) -> List:
    """Every player who is online, wherever they are."""
    found: List = run.unconfined.survey("players", lambda x: list(x.places.online_players()))
    return found


@group("gsIsPlayer", Effect.READS)
def is_player(run: Context, character: Character) -> int:
    """1 if someone plays the character, even if they are offline. 0 for an NPC or an object."""
    return int(run.survey("is player", Layout.is_player, character))


@group("gsMove", Effect.WRITES, traits=Trait.NEEDS_OWN_GRANT)
def move(run: Context, character: Character, place: str) -> int:
    """Moves the character to any place and gives 1, or gives 0 if a `before leave` or
    `before enter` trigger refuses. After the commit, `leave` and `enter` triggers run.
    """
    run.require_change(character, PLACE)
    game, to = run.unconfined, _place_named(run, place)
    if (start := place_of(game, character)) == to:
        return 1

    def may_move(layout: Layout, who: Character, where: str) -> bool:
        ask = layout.places.may_move
        return who in layout.spawned or _is_allowed(run, lambda x: ask(who, where, x))

    if not game.survey("may move", may_move, character, to):
        raise Fault(f"This script may not move {character} to {quoted(to)}.")
    fields = {"from": start, "to": to, "direction": game.survey("way", _direction, start, to)}
    for event, where in (("leave", start), ("enter", to)):
        owners = game.survey("hearers", Layout.hearers, where, character)
        if owners.items and game.is_refused(owners.items.copy, event, character, fields):
            return 0
        # A trigger may have sent the character somewhere else, or destroyed it.
        if owners.items and not game.survey("is in", _is_in, character, start):
            return 0
    game.relocate(character, to)
    for event, where in (("leave", start), ("enter", to)):
        owners = game.survey("hearers", Layout.hearers, where, character)
        announce(game, owners, event, character, fields)
    return 1


def _direction(layout: Layout, start: str, to: str) -> str:
    return next((way for way, place in layout.exits_from(start).items() if place == to), "")


def _is_in(layout: Layout, character: Character, place: str) -> bool:
    return layout.moved.get(character, place) == place


@group("gsSpawn", Effect.WRITES, traits=Trait.NEEDS_OWN_GRANT)
def spawn(run: Context, template: str, place: str) -> Character:
    """Makes a new character in the place, with the template's name, keys and triggers. The script
    can use it at once.
    """
    run.require_change(run.caller, PLACE)
    run.pay_characters(len(template))

    def check(layout: Layout, name: str, to: str) -> int:
        if not layout.template(name):
            raise Fault(f"There is no template named {quoted(printable(name))}.")
        ask = layout.spawning.may_spawn
        if not _is_allowed(run, lambda author: ask(name, to, author)):
            raise Fault(f"This script may not spawn {quoted(name)} in {quoted(to)}.")
        return 0

    if run.adapter.spawning:
        place = _place_named(run, place)
    run.unconfined.survey("may spawn", check, template, place)
    return run.spawn(template, place)


@group("gsDestroy", Effect.WRITES, traits=Trait.NEEDS_OWN_GRANT)
def destroy(run: Context, character: Character) -> int:
    """Removes a character who is not a player, with its keys, timers and other waiting runs. It is
    an error to use the character afterwards. Always gives 0.
    """
    run.require_change(character, PLACE)

    def check(layout: Layout, who: Character) -> int:
        ask = layout.spawning.may_destroy
        layout.place_of(who)
        if layout.is_player(who):
            raise Fault(f"{who} is a player, and cannot be destroyed.")
        if who not in layout.spawned and not _is_allowed(run, lambda author: ask(who, author)):
            raise Fault(f"This script may not destroy {who}.")
        return 0

    run.unconfined.survey("may destroy", check, character)
    run.unconfined.relocate(character, None)
    return 0
