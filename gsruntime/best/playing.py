"""Makes a policy's moves, both in odds and at a live run's prompt.

Both use the inlined script, in which each decision is given the variables that the policy reads.
For a live run, the journal is replayed on that copy as far as the prompt. The replay changes
nothing in the world.
"""

import os
import random
from bisect import bisect_right
from collections.abc import Sequence
from copy import copy
from functools import lru_cache, partial
from itertools import accumulate, product
from os import PathLike
from typing import Any, Self

from attrs import evolve

from gsruntime.best.dealing import ReplayingDealer, as_solved
from gsruntime.best.games.sides import MAX, MIN, SIDES
from gsruntime.best.inlining import inlined
from gsruntime.best.late_rolls import with_late_rolls
from gsruntime.best.menus import Menu, Referee, possible_answers
from gsruntime.best.noise import without_noise
from gsruntime.best.policy import PolicyData, Site, Weights, read_policy, state_text
from gsruntime.best.sides import Format1Sight, Sides, Sight
from gsruntime.language.builtins.builtin import Builtin, Effect, Parameter
from gsruntime.language.builtins.question import Question
from gsruntime.language.compiler.program import Compiled
from gsruntime.language.ir import tree as t
from gsruntime.language.loading.programs import LoadedProgram
from gsruntime.odds.context import OverlayView
from gsruntime.odds.passes.decks import Dealer
from gsruntime.odds.places import MOVES, SPAWNED, Moves, moves_in, spawned_id
from gsruntime.odds.program import Program
from gsruntime.play.journal import History
from gsruntime.play.results import Answerer
from gsruntime.play.slice import Replay
from gsruntime.play.slice_prompts import Replayed, asking
from gsruntime.values.errors import Fault, InputError
from gsruntime.values.kinds import ANY, WORLD, Character, Value
from gsruntime.values.limits import Meter, replay_allowance
from gsruntime.values.plain import decode
from gsruntime.values.source import Span
from gsruntime.world.host import HostAdapter
from gsruntime.world.keys import PLACE
from gsruntime.world.messages import Prompt
from gsruntime.world.view import WorldView

_KEPT_PROGRAMS = 64


def menu_text(menu: Menu, sides: Sides) -> str:
    return sides.impersonal(repr([offer and (offer.asked, offer.options) for offer in menu.offers]))


def _drawn(weights: Weights, below: Any) -> int:
    ends = list(accumulate(weight for _, weight in weights))
    return weights[bisect_right(ends, below(ends[-1]))][0]


class PolicyReferee(Referee):
    """Looks each decision up in a policy, by the variables and keys that the policy names."""

    is_replay = False

    def __init__(
        self, contents: PolicyData, sides: Sides, main: t.Function, loaded: LoadedProgram
    ) -> None:
        meter = _meter(loaded)
        if contents.has_late_cards:
            main = (ReplayingDealer if self.is_replay else Dealer)(meter).rewritten(main)
        main = without_noise(main) if contents.skips_noise else main
        program = inlined(main, not self.is_replay and loaded.request.result is not None, meter)
        program = with_late_rolls(program, contents.late_rolls, replaying=self.is_replay)
        sight = Format1Sight if contents.format == 1 else Sight
        super().__init__(sides, contents.is_hidden, sight)
        self.contents = contents
        self._variables = {label: variable for variable, label in program.labels.items()}
        self.main = self.rewrite(program)

    def keys(self, site: str, span: Span) -> tuple[t.Block, list[t.Expression]]:
        labels, keys, _ = self.contents.sites.get(site) or Site({}, (), {})
        if not self._variables.keys() >= labels.keys():
            raise InputError(
                "The policy does not fit this version of gsruntime. Run gsr best again."
            )
        variables, code = [self._variables[label] for label in labels], t.Block()
        for role, key in keys:
            # The role "key" tells odds that this key is read, so writes to it are kept.
            named = (Parameter("key", (str,), role="key"),)
            read = Builtin(
                "key", partial(self._key, role), named, (ANY,), Effect.READS, fails=False
            )
            variables.append(t.Variable("", ANY))
            code.append(t.Perform(span, (variables[-1],), (t.literal(key, span),), read))
        return code, [t.load(variable, span) for variable in variables]

    def _key(self, role: str, run: Any, key: str) -> Value:
        owners = {x: character for character, x in self.sides.roles.items()} | {WORLD.name: WORLD}
        if (owner := owners.get(role) or self._find(run, role)) is None:
            return None
        if key == PLACE:
            return self._moves(run).as_key(owner)
        return run.world.written((owner.id, key), run.world.unwritten(owner, key))

    def _moves(self, run: Any) -> Moves:
        return moves_in(run.world.written(MOVES, None))

    def _find(self, run: Any, role: str) -> Character | None:
        found: Character | None = (
            Character(role, "") if role.startswith(SPAWNED) else run.adapter.find(role)
        )
        return found

    def state(self, site: str, side: int, menu: Menu, values: Sequence[Value]) -> list[str]:
        contents = self.contents
        if contents.is_hidden:
            return [values[side == MIN]]
        wanted = [
            *contents.sites[site].variables.values(),
            *[None] * len(contents.sites[site].keys),
        ]
        pairs = zip(values[len(values) - len(wanted) :], wanted, strict=True)
        texts = (state_text(value, part, contents.fields, self.sides) for value, part in pairs)
        return [menu_text(menu, self.sides), *texts]

    def mix(self, site: str, side: int, menu: Menu, values: Sequence[Value]) -> Weights | None:
        if (offer := menu.offer(side)) is None:
            return [(0, 1)]
        table = self.contents.sites[site].tables.get(side) if site in self.contents.sites else None
        move = table.move(self.state(site, side, menu, values)) if table else None
        mix = None if move is None else self.contents.mixes[move]
        return mix if mix and all(at < len(offer.options) for at, _ in mix) else None


class _InOdds(PolicyReferee):
    def weights(self, site: str, run: Any, menu: Menu, *values: Value) -> dict[int, int]:
        run.pay(20 + 5 * len(values))
        rows, columns = (self.mix(site, side, menu, values) for side in SIDES)
        if rows is None or columns is None:
            hint = "Solve it again with the same world, settings and answers."
            raise Fault("The policy has no move for this state.", hint)
        return {i * menu.width + j: x * y for i, x in rows for j, y in columns}

    def decide(self, site: str, run: Any, menu: Menu, *values: Value) -> int:
        return _drawn([*self.weights(site, run, menu, *values).items()], run.draw)


class _Arrived(Exception):
    pass


class _ToThePrompt(Replay):
    """`waits_on` is set once the journal has come to its unanswered prompt."""

    prompt: Prompt
    world: OverlayView
    waits_on: Sequence[Question] = ()

    def __init__(self, adapter: HostAdapter, loaded: LoadedProgram, history: History) -> None:
        super().__init__(adapter, loaded, history)
        self.moves = Moves({})
        # Those whom the run has spawned, by the roles that they have in a policy.
        self.spawned: dict[str, Character] = {}

    def relocate(self, character: Character, place: str | None) -> None:
        self.moves.places[character] = place

    def spawn(self, template: str, place: str) -> Character:
        character = super().spawn(template, place)
        self.spawned[spawned_id(len(self.spawned) + 1, character.name)] = character
        self.relocate(character, place)
        return character

    def _past_answer(self, question: Question) -> Value:
        if (data := self.journal.value("answer")) is None:
            raise Replayed
        return decode(self, data)


class _Live(PolicyReferee):
    is_replay = True

    def _moves(self, run: Any) -> Moves:
        moves: Moves = run.moves
        return moves

    def _find(self, run: Any, role: str) -> Character | None:
        found: Character | None = run.spawned.get(role) or run.adapter.find(role)
        return found

    def answers(self, run: Any, questions: Sequence[Question]) -> list[Sequence[Any]]:
        try:
            given = run.ask_together(questions) if questions[0].together else [run.ask(*questions)]
        except Replayed:
            if questions[0].kind == "character":
                questions = [questions[0]._replace(options=run.prompt.options)]
            run.waits_on = questions
            return [possible_answers(x) if self.side(x) else [""] for x in questions]
        return [[answer] for answer in given]

    def decide(self, site: str, run: Any, menu: Menu, *values: Value) -> int:
        if run.waits_on:
            if self.contents.has_late_cards:
                values = tuple(as_solved(run, each) for each in values)
            # Runs share this referee, so a copy is told whom this run has spawned.
            own = copy(self)
            own.sides = copy(self.sides)
            own.sides.roles = {x: role for role, x in run.spawned.items()} | self.sides.roles
            raise _Arrived({side: own.mix(site, side, menu, values) for side in (MAX, MIN)})
        return 0


class PolicyPlayer:
    """Makes a policy's moves."""

    def __init__(self, contents: PolicyData) -> None:
        self.contents, self._secret = contents, os.urandom(16).hex()
        self._live = lru_cache(_KEPT_PROGRAMS)(self._compiled)

    def fits(self, loaded: LoadedProgram) -> bool:
        try:
            self.contents.check_fits(loaded)
        except InputError:
            return False
        return True

    def in_odds(self, caller: Character, program: Program) -> Program:
        loaded = copy(program.loaded)
        self.contents.check_fits(loaded)
        sides = Sides(caller, program.main.parameters, program.inputs, self.contents.sides)
        loaded.odds_plans = {}
        referee = _InOdds(self.contents, sides, program.main, loaded)
        return program._replace(loaded=loaded, main=referee.main)

    def _compiled(
        self, loaded: LoadedProgram, caller: Character, *inputs: Value
    ) -> tuple[_Live, Compiled]:
        self.contents.check_fits(loaded)
        main = loaded.program.main
        sides = Sides(caller, main.parameters, inputs, self.contents.sides)
        referee = _Live(self.contents, sides, main, loaded)
        program = evolve(loaded.program, main=referee.main, variables={})
        return referee, Compiled(program, loaded.constants, loaded.environment.limits)

    def answer(
        self, loaded: LoadedProgram, history: History, view: WorldView, prompt: Prompt, skill: float
    ) -> str | None:
        _check_skill(skill)
        people = (each if type(each) is Character else None for each in history.inputs)
        referee, compiled = self._live(loaded, history.caller, *people)
        waiting = evolve(history, journal=[*history.journal, ["answer", None]])
        run = _ToThePrompt(view.adapter, loaded, waiting)
        run.prompt, run.world = prompt, OverlayView(view, run)
        try:
            compiled.run(run, history.inputs)
            return None
        except Replayed:
            return None
        except _Arrived as arrival:
            (mixes,) = arrival.args
        questions = run.waits_on
        place = int(prompt.id.rpartition("-")[2]) - run.budget.prompts - 1 + len(questions)
        if not (side := referee.side(questions[place])) or not (mix := mixes[side]):
            return None
        members = [at for at, each in enumerate(questions) if referee.side(each) == side]
        options = list(product(*(possible_answers(questions[at]) for at in members)))
        # A side's members are asked one by one, and must all take part of the same option.
        seed = (self._secret, history.id) if history.seed is None else history.seed
        chance = random.Random(repr((seed, run.budget.prompts, side)))
        is_best = chance.random() < skill
        option = options[_drawn(mix, chance.randrange)] if is_best else chance.choice(options)
        question, answer = questions[place], option[members.index(place)]
        if not question.keys:
            return str(answer)
        # Where two options share a label, the second is picked by its number or its key.
        at = question.keys.index(answer)
        texts = str(question.options[at]), str(at + 1)
        return next((x for x in texts if question.match(x, view.adapter) == answer), str(answer))


class Policy:
    """Best play for one script, as `Runtime.best` found it. It holds only data."""

    def __init__(self, _contents: PolicyData) -> None:
        self._contents, self._player = _contents, PolicyPlayer(_contents)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a file that `save` wrote."""
        return cls(read_policy(path))

    def save(self, path: str | PathLike[str]) -> None:
        """Write it as JSON."""
        self._contents.save(path)

    @property
    def players(self) -> list[str]:
        """The characters it has moves for: a name, `<CALLER>`, or a variable such as `<TARGET>`."""
        return list(self._contents.sides)

    @property
    def has_hidden_facts(self) -> bool:
        """Whether some facts were hidden. Its moves then depend on all that a player has seen."""
        return self._contents.is_hidden

    def npc(self, *characters: Character, skill: float = 1) -> Answerer:
        """Return an `npc` hook that plays for these characters, or else for all but the caller.

        `skill` is the chance that it makes the best move and not a random one. The hook returns
        None for another script's prompt, and for a state that the solved game never reached.
        """
        _check_skill(skill)

        def answer(prompt: Prompt) -> str | None:
            if (run := asking.get()) is None:
                raise InputError("This is for the npc hook. Runtime.best_answer takes a prompt.")
            is_mine = prompt.to in characters if characters else prompt.to != prompt.caller
            if not is_mine or not self._player.fits(run.loaded):
                return None
            history = evolve(run.history, journal=run.journal.entries)
            return self._player.answer(run.loaded, history, run.view, prompt, skill)

        return answer


def player_of(policy: Policy) -> PolicyPlayer:
    return policy._player


def _check_skill(skill: float) -> None:
    if not 0 <= skill <= 1:
        raise InputError(f"skill is from 0 to 1, unlike {skill}.")


def _meter(loaded: LoadedProgram) -> Meter:
    limits = loaded.environment.limits
    return Meter(evolve(limits, steps=replay_allowance(limits)))
