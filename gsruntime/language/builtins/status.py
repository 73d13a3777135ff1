"""Builtins on a character's effects, groups, experience and zone, which are kept in reserved keys.

An effect is stored with the time at which it ends, by the host's clock.
"""

from collections.abc import Iterable

from gsruntime.language.builtins.builtin import BuiltinGroup, Effect
from gsruntime.language.builtins.catalogue import (
    Counts,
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
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import Character, List
from gsruntime.world.keys import ABILITY_POINTS, EFFECTS, GROUPS, POOL, ZONE

group = BuiltinGroup("Effects, groups, experience and zones")


def active(run: Context, character: Character) -> tuple[Counts, int]:
    """The end time of each active effect, and the current time."""
    ends, now = Counts(run, character, EFFECTS), run.unix_time()
    for name, end in ends.all().items():
        if end <= now:
            ends[name] = 0
    return ends, now


@group("gsApplyEffect", Effect.WRITES)
def apply_effect(run: Context, character: Character, effect: str, seconds: int) -> int:
    """Applies the effect for this many seconds, and gives 1. Gives 0 if the character already has
    it for at least that long.
    """
    name = known(run, "effects", effect)["name"]
    if seconds < 1:
        raise Fault(f"An effect lasts at least 1 second, not {seconds}.")
    ends, now = active(run, character)
    if ends[name] >= now + seconds:
        return 0
    ends[name] = now + seconds
    ends.save()
    return 1


@group("gsRemoveEffect", Effect.WRITES)
def remove_effect(run: Context, character: Character, effect: str) -> int:
    """Removes the effect and gives 1, or gives 0 if the character did not have it."""
    name = known(run, "effects", effect)["name"]
    ends, _ = active(run, character)
    if not ends[name]:
        return 0
    ends[name] = 0
    ends.save()
    return 1


@group("gsGetEffectDuration", Effect.READS)
def effect_duration(run: Context, character: Character, effect: str) -> int:
    """The seconds until the effect ends, or -1 if the character does not have it."""
    name = known(run, "effects", effect)["name"]
    ends, now = active(run, character)
    return in_range(ends[name] - now) if ends[name] else -1


@group("gsGetEffects", Effect.READS)
def effect_names(run: Context, character: Character) -> List:
    """The names of the character's active effects, sorted."""
    return name_list(run, active(run, character)[0].all())


@group("gsGetEffectMetaData", Effect.READS)
def effect_metadata(run: Context, effect: str) -> str:
    """The effect's `metadata` text from the catalogue."""
    return run.new_text(known(run, "effects", effect).get("metadata", ""))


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
def join_group(run: Context, character: Character, group: str) -> int:
    """Adds the character to the group, and removes them from any other of the same type. Gives 1,
    or 0 if they were already a member.
    """
    if is_member(run, character, group):
        return 0
    joined = known(run, "groups", group)
    rivals = (
        _of_type(run, memberships(run, character), joined["type"]) if joined.get("type") else []
    )
    _change(run, character, rivals, joined["name"])
    return 1


@group("gsLeaveGroup", Effect.WRITES)
def leave_group(run: Context, character: Character, group: str) -> int:
    """Removes the character from the group. Gives 1, or 0 if they were not a member."""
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
    """The names of the groups of this type that the catalogue marks as open, sorted."""
    groups = _of_type(run, entries(run, "groups"), type)
    return name_list(run, (each["name"] for each in groups if each.get("open")))


def _add(run: Context, character: Character, key: str, n: int) -> int:
    total = in_range(held(run, character, key, int) + n)
    keep(run, character, key, total)
    return total


@group("gsGetExperience", Effect.READS)
def experience(run: Context, character: Character, pool: str) -> int:
    """The character's experience in this pool."""
    return int(held(run, character, POOL + known(run, "pools", pool)["name"], int))


@group("gsAddExperience", Effect.WRITES)
def add_experience(run: Context, character: Character, pool: str, n: int) -> int:
    """Adds to the character's experience in this pool, and gives the new total."""
    return _add(run, character, POOL + known(run, "pools", pool)["name"], n)


@group("gsGetAbilityPoints", Effect.READS)
def ability_points(run: Context, character: Character) -> int:
    """The character's unspent ability points."""
    return int(held(run, character, ABILITY_POINTS, int))


@group("gsAddAbilityPoints", Effect.WRITES)
def add_ability_points(run: Context, character: Character, n: int) -> int:
    """Adds ability points, or spends them if `n` is negative. Gives the new number."""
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
