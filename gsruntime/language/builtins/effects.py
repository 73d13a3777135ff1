"""Effects, which end by the host's clock. A character's key holds the time that each ends."""

from gsruntime.language.builtins.builtin import BuiltinGroup, Effect
from gsruntime.language.builtins.catalogue import Counts, known, name_list
from gsruntime.language.builtins.context import Context
from gsruntime.values.convert import in_range
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import Character, List
from gsruntime.world.keys import EFFECTS

group = BuiltinGroup("Effects")


def active(run: Context, character: Character) -> tuple[Counts, int]:
    """The end of each effect that is on, and the time now."""
    ends, now = Counts(run, character, EFFECTS), run.unix_time()
    for name, end in ends.all().items():
        if end <= now:
            ends[name] = 0
    return ends, now


@group("gsApplyEffect", Effect.WRITES)
def apply(run: Context, character: Character, effect: str, seconds: int) -> int:
    """Puts it on and gives 1, or gives 0 if it is already on for at least as long."""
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
def remove(run: Context, character: Character, effect: str) -> int:
    """Takes it off and gives 1, or gives 0 if it was not on."""
    name = known(run, "effects", effect)["name"]
    ends, _ = active(run, character)
    if not ends[name]:
        return 0
    ends[name] = 0
    ends.save()
    return 1


@group("gsGetEffectDuration", Effect.READS)
def duration(run: Context, character: Character, effect: str) -> int:
    """The seconds left, or -1 if it is not on."""
    name = known(run, "effects", effect)["name"]
    ends, now = active(run, character)
    return in_range(ends[name] - now) if ends[name] else -1


@group("gsGetEffects", Effect.READS)
def names(run: Context, character: Character) -> List:
    """The names of those that are on, sorted."""
    return name_list(run, active(run, character)[0].all())


@group("gsGetEffectMetaData", Effect.READS)
def metadata(run: Context, effect: str) -> str:
    """The free text that the catalogue has for it."""
    return run.new_text(known(run, "effects", effect).get("metadata", ""))
