"""Plays attacks for `attack.py`, through only the API that the latest release also has.

Run as a program, it reads a row's name from each line of its input, plays a batch of such attacks,
and prints the processor time of one.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import cycle

from gsruntime import Runtime, World

HEALTH = 10**9
CALLBACK, STORED = "In memory, answered by a callback", "In memory, stored and replayed"


def new_attack(world: World, *, stored: bool) -> tuple[Runtime, Callable[[], object]]:
    """A runtime, and a function that plays one attack in it."""
    ada, bram = world.load_sample().characters()
    world.set(bram, {"Health.Health": HEALTH})
    runtime, picks = Runtime(world), cycle((0, 0, 0, 1))

    def attack() -> None:
        run = runtime.start("combat", ada)
        while prompt := run.prompt:
            run = runtime.answer(prompt.id, prompt.options[next(picks)], prompt.to or ada)
        assert run.messages

    at_once = partial(runtime.start, "combat", ada, npc=lambda asked: asked.options[next(picks)])
    return runtime, attack if stored else at_once


def repeat(attack: Callable[[], object], count: int) -> None:
    for _ in range(count):
        attack()


def main() -> None:
    batches = {
        CALLBACK: (new_attack(World(), stored=False)[1], 100),
        STORED: (new_attack(World(), stored=True)[1], 20),
    }
    # A file that was written in the last two seconds is read again at each start.
    time.sleep(2)
    for line in sys.stdin:
        attack, count = batches[line.strip()]
        started = time.process_time()
        repeat(attack, count)
        print((time.process_time() - started) / count, flush=True)


if __name__ == "__main__":
    main()
