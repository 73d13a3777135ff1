"""A character's groups, experience and zone."""

from collections.abc import Iterable

from gsruntime.language.builtins.builtin import BuiltinGroup, Effect
from gsruntime.language.builtins.catalogue import (
    Entry,
    by_name,
    entries,
    entry,
    held,
    keep,
    known,
    name_list,
)
from gsruntime.language.builtins.context import Context
from gsruntime.values.convert import in_range
from gsruntime.values.kinds import Character, List
from gsruntime.world.keys import ABILITY_POINTS, GROUPS, POOL, ZONE

group = BuiltinGroup("Groups, experience and zones")


def memberships(run: Context, character: Character) -> list[Entry]:
    folded = dict.fromkeys(map(str.casefold, held(run, character, GROUPS, list)))
    return [found for name in folded if (found := entry(run, "groups", name))]


def _of_type(run: Context, groups: Iterable[Entry], kind: str) -> list[Entry]:
    run.pay_characters(len(kind))
    folded = kind.casefold()
    return [each for each in groups if each.get("type", "").casefold() == folded]


def _change(run: Context, character: Character, leave: Iterable[Entry], *join: str) -> None:
    left = {each["name"].casefold() for each in leave}
    stay = [name for name in held(run, character, GROUPS, list) if name.casefold() not in left]
    keep(run, character, GROUPS, by_name([*stay, *join]))


@group("gsMemberOf", Effect.READS)
def is_member(run: Context, character: Character, group: str) -> int:
    """1 if the character is in the group."""
    name = known(run, "groups", group)["name"].casefold()
    return int(name in map(str.casefold, held(run, character, GROUPS, list)))


@group("gsJoinGroup", Effect.WRITES)
def join(run: Context, character: Character, group: str) -> int:
    """Joins it, leaving any other group of its type. Gives 1, or 0 if already a member."""
    if is_member(run, character, group):
        return 0
    joined = known(run, "groups", group)
    rivals = (
        _of_type(run, memberships(run, character), joined["type"]) if joined.get("type") else []
    )
    _change(run, character, rivals, joined["name"])
    return 1


@group("gsLeaveGroup", Effect.WRITES)
def leave(run: Context, character: Character, group: str) -> int:
    """Leaves it. Gives 1, or 0 if not a member."""
    if not is_member(run, character, group):
        return 0
    _change(run, character, [known(run, "groups", group)])
    return 1


@group("gsGetGroupByType", Effect.READS)
def group_of_type(run: Context, character: Character, type: str) -> str:
    """The name of the character's group of this type, or `""`."""
    return str(next((x["name"] for x in _of_type(run, memberships(run, character), type)), ""))


@group("gsGetGroupsByType", Effect.READS, fails=False)
def groups_of_type(run: Context, type: str) -> List:
    """The names of all the groups of this type, sorted."""
    return name_list(run, (each["name"] for each in _of_type(run, entries(run, "groups"), type)))


@group("gsGetOpenGroupsByType", Effect.READS, fails=False)
def open_groups_of_type(run: Context, type: str) -> List:
    """Those of them that the catalogue marks as open."""
    groups = _of_type(run, entries(run, "groups"), type)
    return name_list(run, (each["name"] for each in groups if each.get("open")))


def _add(run: Context, character: Character, key: str, n: int) -> int:
    total = in_range(held(run, character, key, int) + n)
    keep(run, character, key, total)
    return total


@group("gsGetExperience", Effect.READS)
def experience(run: Context, character: Character, pool: str) -> int:
    """The character's total in the pool."""
    return int(held(run, character, POOL + known(run, "pools", pool)["name"], int))


@group("gsAddExperience", Effect.WRITES)
def add_experience(run: Context, character: Character, pool: str, n: int) -> int:
    """Adds to that total, and gives the new one."""
    return _add(run, character, POOL + known(run, "pools", pool)["name"], n)


@group("gsGetAbilityPoints", Effect.READS)
def ability_points(run: Context, character: Character) -> int:
    """The points that the character has not spent."""
    return int(held(run, character, ABILITY_POINTS, int))


@group("gsAddAbilityPoints", Effect.WRITES)
def add_ability_points(run: Context, character: Character, n: int) -> int:
    """Adds to them, or spends if `n` is negative, and gives the new number."""
    return _add(run, character, ABILITY_POINTS, n)


@group("gsGetZone", Effect.READS, fails=False)
def zone(run: Context, character: Character) -> str:
    """The name of the character's zone, or `""`."""
    return run.base_key(character, ZONE) or ""


@group("gsSetZone", Effect.WRITES)
def set_zone(run: Context, character: Character, zone: str) -> int:
    """Puts the character in the zone of this name."""
    run.set_key(character, ZONE, zone)
    return 0
