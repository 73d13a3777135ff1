"""Plays a script in Python and in the native engine, and checks that the two agree."""

import random
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from gsruntime import Runtime, Source, World
from gsruntime.odds.estimate import batches
from gsruntime.odds.native.player import NativePlayer

REALM = Path(__file__).parents[1] / "fixtures" / "realm.toml"
NO_BUDGET = 10**15


class _Prepared(Exception):
    pass


def _instead_of_estimating(sampler, answer_plan, program, *_, **__):
    answer_plan.attach(sampler)
    raise _Prepared(sampler, program)


def prepared(code, limits=None, tables=None, **options):
    """The sampler and the program that an estimate of this script would use, with Ada as caller."""
    world = World().load(REALM).load(REALM.with_name("goblin.toml"))
    runtime = Runtime(
        world,
        limits=limits,
        loader=(tables or {}).get,
        privileged=True,
        do=lambda *_: None,
        clock=lambda: 1_000_000.0,
    )
    options.setdefault("choose", "default")
    with patch.object(batches, "Estimate", _instead_of_estimating):
        try:
            runtime.odds_series(Source(code), world.character("Ada"), sample=1, **options)
        except _Prepared as made:
            return made.args
    raise AssertionError("No estimate was started.")


def in_python(sampler, program, seed, plays):
    sampler.generator.seed(seed)
    return sampler.play(program.inputs, plays, NO_BUDGET), sampler.generator.getstate()


def sizes(results):
    """Equality of containers ignores the size and depth that they have on record."""
    return {key: (getattr(key[0], "size", 0), getattr(key[0], "depth", 0)) for key in results}


class Comparison(NamedTuple):
    results: Counter
    problems: list
    bails: Counter


def compared(sampler, program, plays=4, batch=12):
    """Plays singly, so that each play's steps can be compared, and then in one batch."""
    found = Comparison(Counter(), [], Counter())
    with closing(NativePlayer(sampler, program)) as player:
        for seed, count in enumerate([*[1] * plays, batch]):
            generator = random.Random(seed)
            native = player.play(generator, count, NO_BUDGET)
            python, state = in_python(sampler, program, seed, count)
            assert dict(native.ends) == python.ends
            assert dict(native.results) == python.results
            assert sizes(native.results) == sizes(python.results)
            assert native.played == python.played
            assert generator.getstate() == state, "The engines used different rolls."
            if (charged := native.native_steps + native.steps) < python.steps:
                # Python pays some costs once, such as parsing a notation, so it gets a second try.
                assert charged >= in_python(sampler, program, seed, count)[0].steps
            found.results.update({value: times for (value,), times in python.results.items()})
            found.problems.extend(end[1] for end in python.ends)
            found.bails.update(native.bails)
    return found


def agree(code, limits=None, plays=4, batch=12, **options):
    return compared(*prepared(code, limits, **options), plays, batch)
