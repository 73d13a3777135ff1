"""The commands that gsAPI has without a host's help, and the GS function behind each."""

_ROLLER = (
    *("roll", "rollDefault", "rollOnly"),
    *("rollAgainst", "rollDamageAgainst", "rollRolledDamageAgainst"),
)
_HEALTH = ("healRoll", "healRollChance", "set", "resetHealth")

COMMANDS = {
    **{f"Roller.{name}": f"_roller.{name}" for name in _ROLLER},
    **{f"Health.{name}": f"_health.{name}" for name in _HEALTH},
}
