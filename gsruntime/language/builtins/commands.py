"""The commands that gsAPI has without a host's help, and the GS function behind each."""

from collections.abc import Callable
from typing import NamedTuple

from gsruntime.language.builtins.builtin import Builtin


class Command(NamedTuple):
    """What gsAPI runs: a host's function, or a GS one written as `module.function`.

    `permission` gives the one that is needed, from the command's arguments.
    """

    name: str
    body: Builtin | str
    permission: Callable[[list[str]], str] | None = None


def _edit_permission(arguments: list[str]) -> str:
    return "Edit." + "".join(arguments[1:2])


_ROLLER = (
    *("roll", "rollDefault", "rollOnly"),
    *("rollAgainst", "rollDamageAgainst", "rollRolledDamageAgainst"),
)
_HEALTH = ("healRoll", "healRollChance", "set", "resetHealth")

COMMANDS = (
    *(Command(f"Roller.{name}", f"_roller.{name}") for name in _ROLLER),
    *(Command(f"Health.{name}", f"_health.{name}") for name in _HEALTH),
    *(
        Command(f"Configuration.{name}", f"_configuration.{name}", _edit_permission)
        for name in ("setChar", "deltaCharInt")
    ),
)
