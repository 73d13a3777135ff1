"""Warns when the solver's players know more, or less, than the designer may think.

`shown_secrets` finds a hidden variable that leaks into a message or prompt. `unseen_rolls` finds
best play that depends on something that the player was never shown.
"""

import random
from collections.abc import Collection, Iterator
from typing import Any

from attrs import evolve

from gsruntime.best.game import SolvedGame
from gsruntime.best.games.sides import SIDES
from gsruntime.best.inlining import asks
from gsruntime.best.menus import Menu
from gsruntime.best.playing import PolicyReferee
from gsruntime.best.tabulating import Tabulator
from gsruntime.language.compiler.program import Compiled
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import loaded, statements_in
from gsruntime.odds.estimate.sampler import Sampler
from gsruntime.odds.rewrites import reached
from gsruntime.values.errors import InputError, Problem
from gsruntime.values.kinds import Value
from gsruntime.values.source import Span
from gsruntime.values.text import did_you_mean, listed, printable

_PLAYS, _PLAY_STEPS = 300, 30_000


def shown_secrets(main: t.Function, names: Collection[str]) -> list[Problem]:
    """Warns of each text that depends on a hidden variable. An unknown name is an InputError."""
    functions = reached(main)
    statements = [each for function in functions for each in statements_in(function.body)]
    variables = {*main.parameters, *(x for each in statements for x in each.targets)}
    found: dict[Span, list[str]] = {}
    for name in names:
        if not (secrets := {each for each in variables if name and each.name == name}):
            hint = did_you_mean(name, sorted(each.name for each in variables)) or ""
            raise InputError(
                printable(f"The script has no variable {name} to hide. {hint}".strip())
            )
        for span in _Taint(functions, secrets).shown:
            found.setdefault(span, []).append(name)
    hint = "If that is a mistake, the players know more than they should."
    return [
        Problem(
            "warning",
            f"What is said here depends on the hidden {listed(shown, 'and')}.",
            span,
            hint,
        )
        for span, shown in sorted(found.items(), key=lambda each: each[0].start)
    ]


class _Taint:
    """Follows a secret through assignments, calls and enclosing tests, to a fixed point."""

    def __init__(self, functions: list[t.Function], secrets: set[t.Variable]) -> None:
        self.secrets: set[object] = {*secrets}
        self.shown: set[Span] = set()
        size = 0
        while size < (size := len(self.secrets)):
            for function in functions:
                self._block(function, function.body, False)

    def _block(self, function: t.Function, block: t.Block, under_a_test: bool) -> None:
        secrets = self.secrets
        for statement in block:
            told = [not secrets.isdisjoint(loaded([each])) for each in statement.operands]
            depends = under_a_test or any(told)
            if isinstance(statement, t.Call):
                pairs = zip(statement.function.parameters, told, strict=False)
                secrets.update(parameter for parameter, is_told in pairs if is_told)
                if under_a_test or statement.function in secrets:
                    secrets.add(statement.targets[0])
            elif isinstance(statement, t.Return) and (under_a_test or any(told[:1])):
                secrets.add(function)
            elif depends and not asks(statement):
                secrets.update(statement.targets)
            parameters = statement.builtin.parameters if isinstance(statement, t.Perform) else ()
            if depends and (asks(statement) or any(x.role == "speech" for x in parameters)):
                self.shown.add(statement.span)
            for inner in statement.blocks:
                self._block(function, inner, depends)


class _Watcher(PolicyReferee):
    """Plays at random, and notes the states that each side could not tell apart."""

    alike: dict[tuple[str, int, str], set[tuple[str, ...]]]
    chance: random.Random

    def decide(self, site: str, run: Any, menu: Menu, *values: Value) -> int:
        for side, seen in zip(SIDES, values, strict=False):
            if menu.offer(side) and site in self.contents.sites:
                state = tuple(self.state(site, side, menu, values))
                self.alike.setdefault((site, side, seen), set()).add(state)
        return self.chance.randrange(len(menu.results))


def unseen_rolls(game: SolvedGame) -> Iterator[Problem]:
    """Warns where two plays look the same to a side, but no option is best in both."""
    tabulator, script = Tabulator(game), game.program.loaded
    watcher = _Watcher(tabulator.contents(None), game.sides, game.inlined, watches=True)
    watcher.alike, watcher.chance = {}, random.Random(0)
    program = evolve(script.program, main=watcher.main, variables={})
    context = game.analyse()
    sampler = Sampler(context, Compiled(program, script.constants, context.limits), 0)
    sampler.answer = context.answer
    sampler.play(game.program.inputs, _PLAYS, _PLAY_STEPS)
    if not (doubts := {key: states for key, states in watcher.alike.items() if len(states) > 1}):
        return
    contents, told = tabulator.contents(lambda nodes, _: nodes), set()
    spans = {site: statement.span for statement, site in game.inlined.sites.items()}
    for (site, side, _), states in doubts.items():
        found = [contents.sites[site].tables[side].move(state) for state in states]
        nodes = [node for node in found if node is not None]
        if (
            spans[site] in told
            or not nodes
            or set.intersection(*(game.best_options(x, side) for x in nodes))
        ):
            continue
        told.add(spans[site])
        labels = [x.rpartition("/")[2].partition("@")[0] for x in contents.sites[site].variables]
        columns = zip(
            ["", *labels, *(key for _, key in contents.sites[site].keys)], *states, strict=True
        )
        names = [name for name, *texts in columns if name and len(set(texts)) > 1]
        offer = game.menu(nodes[0]).offer(side)
        yield Problem(
            "warning",
            f"The best play here rests on {listed(names or ['a roll'], 'and')}, "
            f"which {offer and offer.asked} was not shown.",
            spans[site],
            f"Show it, or solve with --hidden {names[0] if names else 'NAME'}.",
        )
