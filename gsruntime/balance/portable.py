"""Exports the compiled module of a study, so that a web page can play its cells with no Python.

Every constant that holds numbers is kept as data, and each of its numbers gets an address of its
own, which the page may write to. What the builtins of Python do is exported as the traces that are
known after some trial plays (see odds/native/traces.py). A play that leaves those traces traps.
"""

import base64
import struct
from collections.abc import Sequence
from contextlib import closing
from functools import partial

from gsruntime.balance.cells import Engine
from gsruntime.balance.constants import numbers_in
from gsruntime.balance.families import Family, constants_used, derived_constants, families_of
from gsruntime.balance.playing import scorer_of
from gsruntime.balance.question import Variant
from gsruntime.language.check.settings import parts_of, split_sign
from gsruntime.language.ir import tree as t
from gsruntime.language.loading.programs import setting_texts
from gsruntime.odds.native import heap
from gsruntime.odds.native.expressions import ModuleParts
from gsruntime.odds.native.instance import RUNTIME
from gsruntime.odds.native.player import Unavailable
from gsruntime.odds.native.scorer import NativeScorer, Values
from gsruntime.odds.native.translate import Translation
from gsruntime.odds.program import Program
from gsruntime.values.errors import InputError
from gsruntime.values.kinds import Container, Map, Value
from gsruntime.values.text import printable

_TRIAL_PLAYS = 4096
# The names of a constant's parts, from the outside in.
Path = tuple[str, ...]


def _unshared(value: Value) -> Value:
    """A copy that has no container twice, and none in common with any other value."""
    if not isinstance(value, Container):
        return value
    copy, parts = value.copy(), {name: _unshared(part) for name, part in parts_of(value).items()}
    copy.items = parts if type(value) is Map else [*parts.values()]
    return copy


def _text(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _refusal(reason: str) -> InputError:
    return InputError(printable(f"The game cannot be played in a browser. {reason}"))


class _Exporter(NativeScorer):
    """`addresses` has, for each variant, where each number of each varied constant is."""

    def _translated(self, program: Program) -> Translation:
        self.addresses: list[dict[tuple[t.Function, Path], int]] = []
        self._changeable: set[int] = set()
        self._copies: dict[tuple[t.Function, int], tuple[int, dict[Path, int]]] = {}
        return super()._translated(program)

    def _words(self, parts: ModuleParts, values: Values) -> dict[int, int]:
        words: dict[int, int] = {}
        addresses: dict[tuple[t.Function, Path], int] = {}
        for constant, value in values.items():
            if (key := (constant, id(value))) not in self._copies:
                places: dict[Path, int] = {}
                word = self._placed(_unshared(value), (), parts.slots[constant], places)
                self._copies[key] = word, places
            words[parts.slots[constant]], places = self._copies[key]
            addresses |= {(constant, path): address for path, address in places.items()}
        self.addresses.append(addresses)
        return words

    def _placed(self, value: Value, path: Path, address: int, places: dict[Path, int]) -> int:
        """The word to put at the address. Notes in `places` where each number then is."""
        constants = self._traces.heap
        word = constants.word(value)
        if type(value) is int:
            places[path] = address
        elif type(value) is float:
            places[path] = constants.add_words(struct.unpack("<q", struct.pack("<d", value)))
            word = places[path] + heap.FLOAT
        numbers_before = len(places)
        for at, (name, part) in enumerate(parts_of(value).items()):
            item = (word & ~7) + heap.BODY + 8 * at
            placed = self._placed(part, (*path, name), item, places)
            struct.pack_into("<q", constants.image, item - heap.CONSTANTS, placed)
        if type(value) is float or len(places) > numbers_before:
            self._changeable.add(word)
        return word

    def _node(self, key: bytes) -> int:
        # A trace knows a constant by its address, so it would miss a change to a number inside.
        return self._traces.explain(key) if self._changeable.isdisjoint(heap.words_of(key)) else 0

    def try_out(self, first: int, plays: Sequence[int]) -> None:
        instance = self._idle.get()
        try:
            for words, count in zip(self.words, plays, strict=True):
                assert words is not None
                played = 0
                while played < count:
                    scored = instance.score(words, first + played, count - played, self._node)
                    played += len(scored.scores) // 8
                    if scored.line is not None:
                        where = self.lines()[scored.line]
                        raise _refusal(f"Some plays need Python at {where}.")
        finally:
            self._idle.put(instance)
        self._traces.explain_ahead()

    def lines(self) -> list[str]:
        return [f"{span.source.name}:{span.line}" for span in self._spans]

    def module(self) -> dict[str, object]:
        with closing(self._new_instance()) as instance:
            memory = [[address, _text(data)] for address, data in instance.ready_to_score()]
        return {
            "runtime": _text(RUNTIME.read_bytes()),
            "script": _text(self._module.binary),
            "memory": memory,
            "nodes": {key.hex(): node for key, node in self._traces.nodes.items()},
            "at": {
                "key": heap.KEY,
                "keyWords": heap.KEY_WORDS,
                "nextPlay": heap.NEXT_PLAY,
                "plays": heap.PLAYS,
                "played": heap.PLAYED,
                "spent": heap.SPENT,
                "scores": heap.SCORE_LIST,
            },
            "mostPlays": heap.MOST_SCORES,
            "lines": self.lines(),
        }


def _one_family(engine: Engine, variants: Sequence[Variant]) -> tuple[Family, list[str]]:
    """The family of all the variants, and the names of its constants whose numbers may change."""
    load = partial(engine.load, engine.question.script)
    members = dict(enumerate(map(engine.settings_of, variants)))
    named = load(members[0]).loaded.program.named
    own = tuple(name for name, x in named.items() if not x.source.name.startswith("stdlib/"))
    whole = families_of(load, members, own)[0].program().loaded
    used = constants_used(whole.program)
    names = [
        name
        for name, (_, constant) in whole.program.varied.items()
        if name in own and constant in used and any(numbers_in(whole.constants[constant]))
    ]
    family, *rest = families_of(load, members, names)
    if rest:
        # The cells may vary a constant that is derived from one of those, which must then be fixed.
        names = [name for name in names if not families_of(load, members, [name])[1:]]
        family, *rest = families_of(load, members, names)
    if rest:
        name, _ = min(set(family.fixed) ^ set(rest[0].fixed))
        raise _refusal(
            f"Each value of {split_sign(name)[0]} needs the script to be compiled again. "
            "Make it a constant that no gsOdds, table name or default depends on."
        )
    return family, [name for name in names if name in family.varied]


def portable(
    engine: Engine, variants: Sequence[Variant], plays: Sequence[int] | None = None, rolls: int = 0
) -> dict[str, object]:
    """All that the page needs, as JSON. Each variant is first tried for its number of `plays`.

    Raises InputError if a play needs Python.
    """
    family, names = _one_family(engine, variants)
    # One more member has the question's own settings, and gives the numbers that the page shows.
    family = family._replace(members={**family.members, -1: engine.settings_of(Variant())})
    program = family.program()
    *values, common = (family.values(program, member) for member in family.members)
    scorer = scorer_of(program, engine.world, engine.answers)
    try:
        exporter = _Exporter(scorer, program, values, derived_constants(program.loaded.program))
    except Unavailable as reason:
        raise _refusal(str(reason)) from None
    except heap.Unrepresentable:
        raise _refusal("Its constants are too large.") from None
    with closing(exporter):
        trials = [max(each, _TRIAL_PLAYS) for each in plays or [0] * len(variants)]
        exporter.try_out(engine.first_play(rolls), trials)
        module = exporter.module()
    constants = {name: program.loaded.program.varied[name][1] for name in names}
    numbers = {
        (constant, path): (".".join((name, *path)), number)
        for name, constant in constants.items()
        for path, number in numbers_in(common[constant])
    }
    cells = []
    for at, variant in enumerate(variants):
        varied, words = program.loaded.program.varied, exporter.words[at] or {}
        replaced = [
            (varied[name][1], f"{name.removeprefix(varied[name][0])}.")
            for name, _ in setting_texts(variant.settings)
            if name in varied
        ]
        own = {(x, path): n for x in constants.values() for path, n in numbers_in(values[at][x])}
        same, shifted = {}, {}
        for key, (name, number) in numbers.items():
            dotted = ".".join(("", *key[1], ""))
            if any(x is key[0] and dotted.startswith(start) for x, start in replaced):
                continue
            if own[key] == number:
                same[name] = exporter.addresses[at][key]
            else:
                shifted[name] = [exporter.addresses[at][key], own[key] - number]
        listed = [[address, str(word)] for address, word in words.items()]
        cells.append({"words": listed, "numbers": same, "shifted": shifted})
    shown = [{"name": x, "value": n, "isFloat": type(n) is float} for x, n in numbers.values()]
    return module | {"firstPlay": str(engine.first_play(rolls)), "numbers": shown, "cells": cells}
