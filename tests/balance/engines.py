"""Makes an `Engine` as `runtime.balance` does."""

from gsruntime import Runtime, Source, World
from gsruntime.balance.cells import Engine
from gsruntime.balance.question import Question
from gsruntime.values.kinds import WORLD


def engine_for(script, *, runtime=None, caller=WORLD, seed=1, executor=None, workers=1, **question):
    runtime = runtime or Runtime(World())
    script = Source(script, "game.gs") if isinstance(script, str) else script
    world = runtime._supposed(caller, None)
    return Engine(runtime._programs, world, Question(script, **question), seed, executor, workers)


def figures(measured):
    return [(cell.mean, cell.margin, cell.plays) for cell in measured.cells]
