"""The scripts that an effect in the catalogue names, and when each of them is due."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from gsruntime.values.kinds import Character
from gsruntime.world.catalogue import Catalogue
from gsruntime.world.keys import parsed
from gsruntime.world.triggers import Trigger

TICK, END = "tick", "end"
_EFFECT = "effect"


class Step(NamedTuple):
    """The next thing that an effect does: a tick at `turn`, or its end if that comes first."""

    effect: Mapping[str, Any]
    turn: int
    ends: int

    @property
    def kind(self) -> str:
        return TICK if TICK in self.effect and self.turn <= self.ends else END

    @property
    def due(self) -> int:
        return self.turn if self.kind == TICK else self.ends

    @property
    def event(self) -> dict[str, Any]:
        return {
            "name": self.kind,
            "data": self.effect["name"],
            "turn": self.turn,
            "ends": self.ends,
        }


def seconds_between_ticks(effect: Mapping[str, Any]) -> int:
    return int(effect.get("every", 0))


def scripted_effect(catalogue: Catalogue, name: str) -> dict[str, Any] | None:
    """The catalogue's entry for an effect, if it names a script."""
    effect: dict[str, Any] = json.loads(
        catalogue.entries.value(f"effects.{name}".casefold()) or "{}"
    )
    return effect if TICK in effect or END in effect else None


def effect_trigger(owner: Character, effect: Mapping[str, Any], kind: str) -> Trigger:
    """The trigger that stands for an effect's `tick` or `end`. Its script is "" if it has none."""
    return Trigger(owner, effect.get(kind, ""), f"{_EFFECT} {kind} {effect['name']}")


def is_of_effect(identity: str) -> bool:
    """Whether this is the identity of an `effect_trigger`. No other event has this form."""
    return identity.partition(" ")[2].startswith(f"{_EFFECT} ")


def end_times(text: str | None) -> dict[str, int]:
    """When each effect in a `gs.effects` key ends, by its folded name."""
    return {name.casefold(): end for name, end in (parsed(text or "{}", dict) or {}).items()}
