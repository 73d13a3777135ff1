"""Plays batches natively, and hands each play that traps to Python.

Both engines draw from one generator in the same way. So when a play traps, Python plays it from the
generator's state at its start, and the batch goes on natively from wherever Python leaves it. The
results are those that Python alone would have given.
"""

import random
from collections import Counter
from functools import partial
from queue import SimpleQueue

import wasmtime

from gsruntime.odds.estimate.sampler import Plays, Sampler
from gsruntime.odds.estimate.strip_messages import without_messages
from gsruntime.odds.native import heap
from gsruntime.odds.native.expressions import ModuleParts
from gsruntime.odds.native.instance import Instance, compiled
from gsruntime.odds.native.threads import InPython, directly
from gsruntime.odds.native.traces import Traces
from gsruntime.odds.native.translate import Translation
from gsruntime.odds.program import Program
from gsruntime.odds.tables import State, box
from gsruntime.values.source import Span

# Compiling is not paid for in steps. A module of this many characters takes about two seconds.
_LONGEST_TEXT = 6_000_000
# In steps of Python: explaining one node of a trace, and coming back from a trap.
_STEPS_PER_NODE, STEPS_PER_TRAP = 500, 1_500
# Python may spend this much on traces and traps before it is compared with the time saved.
_STEPS_TO_WARM_UP = 6_000_000


class Unavailable(Exception):
    """The engine cannot play this script here. The argument is the reason, as a sentence."""


class NativePlayer:
    """Several threads may call `play` at once, if its `in_python` always uses the same one.

    It `has_given_up` if it needed Python so often that it saved no time. Python plays the rest.
    """

    def __init__(self, sampler: Sampler, program: Program) -> None:
        if program.calls_the_host():
            raise Unavailable("It calls a function of the host's.")
        if program.follows_triggers:
            raise Unavailable("It starts triggers that change the answer.")
        self.has_given_up = False
        self._sampler, self._inputs, self._traces = sampler, program.inputs, Traces(sampler)
        translation = self._translated(program.changed(without_messages))
        self._pool, self._spans = translation.parts.pool, translation.spans
        room = heap.SCORE_LIST - heap.POOL
        if len(translation.text) > _LONGEST_TEXT or 8 * len(self._pool) > room:
            raise Unavailable("The script is too large to compile.")
        self._idle: SimpleQueue[Instance] = SimpleQueue()
        self._steps_in_hand = _STEPS_TO_WARM_UP
        try:
            self._module = compiled(translation.text)
            self._idle.put(self._new_instance())
        except wasmtime.WasmtimeError as error:
            raise Unavailable(
                f"WebAssembly could not start: {str(error).splitlines()[0]}."
            ) from None

    def _translated(self, program: Program) -> Translation:
        parts = ModuleParts(self._traces, program.loaded.constants)
        return Translation(parts, program.main, program.inputs)

    def _new_instance(self) -> Instance:
        return Instance(self._module, self._pool, self._traces)

    def add_instances(self, most: int) -> int:
        """Makes up to this many instances, one for each thread. Returns how many there are."""
        try:
            while self._idle.qsize() < most:
                self._idle.put(self._new_instance())
        except wasmtime.WasmtimeError:
            # Each reserves gigabytes of addresses, which a limit on memory may allow only once.
            pass
        return self._idle.qsize()

    def close(self) -> None:
        while not self._idle.empty():
            self._idle.get().close()

    def _explain(self, in_python: InPython, key: bytes) -> int:
        self._spend(_STEPS_PER_NODE)
        return 0 if self.has_given_up else in_python(partial(self._traces.explain, key))

    def _spend(self, steps: int) -> None:
        self._steps_in_hand -= steps
        self.has_given_up |= self._steps_in_hand < 0

    def _state_of(self, key: bytes) -> State:
        return (box(self._traces.heap.read(heap.words_of(key))),)

    def play(
        self, generator: random.Random, plays: int, budget: int, in_python: InPython = directly
    ) -> Plays:
        """As `Sampler.play`. `steps` counts only the plays that Python made."""
        results, ends, bails = Counter[State](), Counter[State](), Counter[Span]()
        played = steps = native_steps = 0
        instance, explain = self._idle.get(), partial(self._explain, in_python)
        try:
            while played < plays and steps + native_steps // 2 <= budget:
                left = plays - played
                if not self.has_given_up:
                    ran = instance.run(
                        generator, left, 2 * (budget - steps) - native_steps, explain
                    )
                    for key, count in ran.results.items():
                        results[self._state_of(key)] += count
                    played, native_steps = played + ran.played, native_steps + ran.steps
                    self._spend(-ran.steps // 2)
                    if ran.line is None:
                        continue
                    left = 1
                    bails[self._spans[ran.line]] += 1
                    self._spend(STEPS_PER_TRAP)
                play = partial(self._sampler.play, self._inputs, left, budget - steps, generator)
                found: Plays = in_python(play)
                results.update(found.results)
                ends.update(found.ends)
                played, steps = played + found.played, steps + found.steps
                self._spend(found.steps // 8)
        finally:
            self._idle.put(instance)
        return Plays(results, ends, played, steps, native_steps, bails)
