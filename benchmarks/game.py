"""A script with all that an estimate of it needs, and ways to set that estimate up."""

import tomllib
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from unittest.mock import Mock, patch

from gsruntime import Distribution, Runtime, World
from gsruntime.odds.estimate.batches import Estimate
from gsruntime.odds.estimate.sampler import Sampler
from gsruntime.odds.program import Program


def _watching(owner: type, method: str) -> AbstractContextManager[Mock]:
    """Records the calls of a method, which works as usual."""
    return patch.object(owner, method, autospec=True, side_effect=getattr(owner, method))


@dataclass(frozen=True)
class Game:
    script: Path
    # Plays the same rules once in plain Python, and gives the outcome.
    peer: Callable[[], object] | None = None
    # How its prompts are answered, as `gsr odds --choose` takes it.
    choose: str = "default"
    # Its first character is the caller. Without one, the game is played in the sample world.
    world: Path | None = None
    settings: Mapping[str, int] = field(default_factory=dict)
    words: Sequence[str] = ()

    def estimate(self, plays: int, workers: int = 1) -> Distribution:
        """A whole estimate, in a new Runtime so that nothing is compiled already."""
        if self.world:
            world = World().load(self.world)
            caller = next(iter(tomllib.loads(self.world.read_text("utf-8"))["characters"]))
        else:
            world, caller = World().load_sample(), "Ada"
        return Runtime(world, path=[self.script.parent]).odds(
            self.script.stem,
            world.character(caller),
            choose=self.choose,
            settings=self.settings,
            words=self.words,
            sample=plays,
            seed=1,
            workers=workers,
        )

    def prepared(self) -> tuple[Sampler, Program]:
        """The sampler and the program of an estimate, taken from a real one of a single play."""
        with _watching(Estimate, "__init__") as made, _watching(Program, "compiled") as compiled:
            self.estimate(1)
        return made.call_args.args[1], compiled.call_args.args[0]

    def arguments(self) -> list[str]:
        """The arguments with which `gsr odds` asks the same question."""
        world = [f"--world={self.world}"] if self.world else []
        settings = [f"--set={name}={value}" for name, value in self.settings.items()]
        return [str(self.script), *self.words, f"--choose={self.choose}", *world, *settings]
