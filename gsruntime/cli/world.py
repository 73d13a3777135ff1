"""`gsr world`."""

from gsruntime import WORLD, World
from gsruntime.cli.output import show


def show_sheets(world: World, name: str | None) -> None:
    everyone = [*world.characters(), *([WORLD] if world.keys(WORLD) else [])]
    for character in [WORLD if name == WORLD.name else world.character(name)] if name else everyone:
        place = "" if character == WORLD else world.place(character)
        show(f"{character} (in {place})" if place else character, bold=True)
        keys = world.keys(WORLD) if character == WORLD else world.sheet(character)
        for key in sorted(keys, key=str.casefold):
            show(f"  {key} = {keys[key]}".replace("\n", "\\n"))
