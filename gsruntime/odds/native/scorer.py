"""Scores numbered plays natively, for many variants of a script that share one compiled module.

The variants differ only in the values of some constants. All those values are written into the heap
once, and choosing a variant puts their words into the constants' slots. Constants that are derived
from them are worked out by the module itself, at the start of each play.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from gsruntime.language.ir import tree as t
from gsruntime.odds.estimate.sampler import Sampler
from gsruntime.odds.native.expressions import ModuleParts
from gsruntime.odds.native.heap import Unrepresentable
from gsruntime.odds.native.player import STEPS_PER_TRAP, NativePlayer
from gsruntime.odds.native.threads import InPython
from gsruntime.odds.native.translate import Translation
from gsruntime.odds.program import Program
from gsruntime.values.kinds import Value

# Gives the scores of so many plays from the one with this number, as `Scorer.scores` does.
Scores = Callable[[int, int], bytes]
Values = Mapping[t.Function, Value]


class NativeScorer(NativePlayer):
    """Each of the `variants` has a value for each of the same constants.

    `words` has what to put in the slots for each variant, or None if the heap cannot hold it.
    """

    def __init__(
        self,
        sampler: Sampler,
        program: Program,
        variants: Sequence[Values],
        derived: Sequence[t.Function],
    ) -> None:
        self._variants, self._derived = variants, derived
        super().__init__(sampler, program)

    def _translated(self, program: Program) -> Translation:
        varying = [*self._variants[0], *self._derived]
        parts = ModuleParts(self._traces, program.loaded.constants, varying)
        translation = Translation(parts, program.main, program.inputs, self._derived, scores=True)
        self.words = [self._words(parts, values) for values in self._variants]
        return translation

    def _words(self, parts: ModuleParts, values: Values) -> dict[int, int] | None:
        try:
            return {parts.slots[x]: self._traces.heap.word(value) for x, value in values.items()}
        except Unrepresentable:
            return None

    def scores(
        self, variant: int, first: int, plays: int, python: Scores, in_python: InPython
    ) -> bytes:
        """As `Scorer.scores`. `python` plays whatever the module cannot."""
        found, words = bytearray(), self.words[variant]
        instance, explain = self._idle.get(), partial(self._explain, in_python)
        try:
            while left := plays - len(found) // 8:
                if words is not None and not self.has_given_up:
                    scored = instance.score(words, first + plays - left, left, explain)
                    found += scored.scores
                    self._spend(-scored.steps // 2)
                    if scored.line is None:
                        if len(found) < 8 * plays:
                            # This raises an exception if the study has been stopped.
                            in_python(lambda: None)
                        continue
                    left = 1
                    self._spend(STEPS_PER_TRAP)
                found += in_python(partial(python, first + len(found) // 8, left))
        finally:
            self._idle.put(instance)
        return bytes(found)
