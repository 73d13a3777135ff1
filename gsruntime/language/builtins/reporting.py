"""Telling a script's caller why not, and its author what a value is."""

from typing import Annotated, Any

from gsruntime.language.builtins.builtin import BuiltinGroup, Effect, Trait
from gsruntime.language.builtins.context import Context
from gsruntime.values.errors import Fault
from gsruntime.values.text import shorten

group = BuiltinGroup("Refusing and debugging")

_LONGEST_REFUSAL = 2_000


@group("gsRefuse", traits=Trait.NEVER_RETURNS, since=2)
def refuse(text: str) -> None:
    """Undoes the slice and ends the run, even within gsAPI. The caller sees only this text.

    In a trigger, the text goes to whoever caused the event.
    """
    raise Fault(shorten(text, _LONGEST_REFUSAL) or "You cannot do that.", kind="refused")


@group("gsDebug", Effect.ACTS, fails=False, traits=Trait.NEEDS_ITS_LINE, since=2)
def debug(run: Context, value: Annotated[Any, "speech"]) -> None:
    """Shows the script's author the value and its line, even if the slice fails.

    Players never see it, and replay and odds skip it.
    """
    run.debug(value)
