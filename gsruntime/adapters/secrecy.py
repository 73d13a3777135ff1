"""What a player may not learn: keys under `Secret.`, and the insides of the staff's scripts."""

import re
from fractions import Fraction

from gsruntime import Confinement, Distribution, InputError, Limits, Problem, Runtime

_PUBLIC_MARK = re.compile(r"^[ \t]*//[ \t]*odds:[ \t]*public[ \t\r]*$", re.I | re.M)
# The game's acts that a confinement allows only by name. Odds carry out none of them.
_ACTS = "gsTeleport", "gsOfferWebsite", "gsObjectEmitLinkMessage", "gsFire", "gsDo"


def is_secret(key: str) -> bool:
    """The list of a character's triggers counts too, since it names the staff's scripts."""
    return key.casefold().startswith("secret.") or key.casefold() == "gs.triggers"


def check_public(runtime: Runtime, script: str) -> None:
    """The staff open a script's odds to players with the line `// odds: public`."""
    if not _PUBLIC_MARK.search(runtime.source(script).text):
        raise InputError(f"The odds of {script} are not public.")


def for_public_odds(limits: Limits) -> Confinement:
    """It reads the player's own sheet, and the fighting numbers of those who are near.

    Odds change nothing and say nothing, so the script may suppose any write, speech or prompt.
    """
    return Confinement(
        read={"caller": ["*", "!Secret.*"], "near": ["Health.*", "Characters.*"]},
        write=["anyone", "world"],
        speak=["anyone", "world"],
        prompt="anyone",
        builtins=["*", *_ACTS],
        limits=limits,
    )


def only_results(script: str, series: list[Distribution]) -> list[Distribution]:
    """Takes out the reasons and notes, which may quote a script's lines, variables or values."""
    for each in series:
        if any(problem.kind == "confined" for problem, _ in each.errors):
            raise InputError(f"The odds of {script} depend on something that you cannot see.")
        if each.errors:
            chance = sum((chance for _, chance in each.errors), Fraction(0))
            is_cut = any(problem.kind == "limit" for problem, _ in each.errors)
            each.errors = (
                (Problem("limit" if is_cut else "runtime", "The script stops."), chance),
            )
        each.why = each.triggers = each.limits = None
    return series
