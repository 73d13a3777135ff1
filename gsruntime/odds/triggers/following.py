"""Rewrites a program so that it plays its triggers wherever one of its slices would end."""

from collections.abc import Callable, Sequence
from typing import Any, cast

from attrs import evolve

from gsruntime.language.builtins.builtin import Builtin, Effect, Trait
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.loading.programs import LoadedProgram
from gsruntime.odds.analysis import odds_in_a_run
from gsruntime.odds.context import OddsContext, Reader
from gsruntime.odds.program import Program
from gsruntime.odds.rewrites import reached
from gsruntime.odds.triggers import reach
from gsruntime.odds.triggers.runs import (
    Follower,
    after_a_prompt,
    after_the_script,
    before_a_choice,
    pass_time,
)
from gsruntime.odds.triggers.watch import CannotFollow, WatchedWorld
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import Odds, Value
from gsruntime.values.source import Span


def minding_triggers(
    program: Program, reader: Reader, words: int = 0, *, for_best_play: bool = False
) -> Program:
    """The program to work out. If it can see the work of triggers, either they are followed or the
    world watches for them. `words` is how many prompts the command's words answer.
    """
    world, kept, main = cast(WatchedWorld, reader), program.loaded.odds_plans, program.main
    has_ending = program.loaded.request.result is not None
    if (key := (reach.can_see_triggers, main)) not in kept:
        kept[key] = reach.can_see_triggers(main, has_ending)
    if not kept[key]:
        return program
    world.watch(main)
    if not world.follows:
        return program
    main = _following(program.loaded, main, has_ending, words, for_best_play)
    return program._replace(main=main, follows_triggers=True)


def odds_with_triggers(
    world: WatchedWorld,
    loaded: LoadedProgram,
    function: t.Function,
    arguments: Sequence[Value],
    spent: int,
    pending: str | None,
) -> tuple[Odds | Fault, int]:
    """As `odds_in_a_run`. `pending` names a trigger that the slice has already caused."""
    if pending and _waits(function):
        message = f"gsOdds cannot follow {pending}, which would run when the expression waits."
        return Fault(message, "Call gsOdds before the change that starts the trigger."), 0

    def solve() -> tuple[Odds | Fault, int]:
        world.watch(function)
        main = _following(loaded, function, False, 0, False) if world.follows else function
        return odds_in_a_run(world, loaded.constants, loaded.odds_plans, main, arguments, spent)

    try:
        return world.with_triggers(solve)
    except CannotFollow as refusal:
        return Fault(str(refusal)), 0


def may_see_triggers(loaded: LoadedProgram, function: t.Function) -> bool:
    """Whether a gsOdds of this function needs `odds_with_triggers`."""
    if (key := (may_see_triggers, function)) not in loaded.odds_plans:
        loaded.odds_plans[key] = reach.can_see_triggers(function, False, reach.CAUSED)
    return bool(loaded.odds_plans[key])


def _waits(main: t.Function) -> bool:
    return any(each.builtin.effect is Effect.ASKS for each in reach.performs(main))


def _following(
    loaded: LoadedProgram, main: t.Function, has_ending: bool, words: int, for_best_play: bool
) -> t.Function:
    if (key := (_following, main, words, for_best_play)) not in loaded.odds_plans:
        moves = any(each.builtin.name in reach.ASK_GUARDS for each in reach.performs(main))
        follower = Follower(words, (moves or _waits(main)) and not for_best_play, for_best_play)
        loaded.odds_plans[key] = _rewritten(main, has_ending, follower)
    made: t.Function = loaded.odds_plans[key]
    return made


def _rewritten(main: t.Function, has_ending: bool, follower: Follower) -> t.Function:
    copies = {each: evolve(each, body=[]) for each in reached(main, (t.Call, t.OddsOf))}

    def block(statements: t.Block) -> t.Block:
        return [made for statement in statements for made in changed(statement)]

    def changed(statement: t.Statement) -> t.Block:
        if isinstance(statement, t.Call | t.OddsOf):
            return [evolve(statement, function=copies[statement.function])]
        if not isinstance(statement, t.Perform) or not _touches_the_world(statement.builtin):
            return [statement.with_blocks([*map(block, statement.blocks)])]
        tracked = evolve(statement, builtin=_tracked(statement.builtin, follower))
        if statement.builtin.effect is not Effect.ASKS:
            return [tracked]
        if follower.for_best_play:
            return [_playing(statement.span, before_a_choice, Effect.WRITES), statement]
        ended = _playing(span := statement.span, after_a_prompt)
        if statement.builtin.name != "gsWait":
            return [tracked, ended]
        # Each step of an effect is a turn of a loop, so that equal paths merge between the steps.
        step = evolve(_playing(span, pass_time), targets=ended.targets)
        return [tracked, ended, t.Loop(span, (), (t.load(ended.targets[0], span),), [step], [])]

    for function, copy in copies.items():
        copy.body = block(function.body)
    if has_ending and (at := reach.script_call(copies[main])):
        copies[main].body.insert(at, _playing(main.span, after_the_script))
    return copies[main]


def _playing(
    span: Span, play: Callable[[OddsContext], int], effect: Effect = Effect.ROLLS
) -> t.Perform:
    builtin = op.operation(play, effect=effect, traits=Trait.READS_ANY_KEY)
    return t.Perform(span, (t.Variable("", int),), (), builtin)


def _touches_the_world(builtin: Builtin) -> bool:
    return builtin.effect not in (Effect.ROLLS, Effect.ACTS) or builtin.name == reach.FIRES


def _tracked(builtin: Builtin, follower: Follower) -> Builtin:
    """The builtin, reporting to the follower. Its effect tells the solver that it may then change
    the overlay, or roll.
    """
    inner = builtin.function

    def function(run: OddsContext, *arguments: Value) -> Value:
        run.tracker = follower
        try:
            return inner(run, *arguments) if builtin.metered else inner(*arguments)
        finally:
            run.tracker = None

    effect, traits = builtin.effect, builtin.traits
    if builtin.name in reach.ASK_GUARDS:
        effect = Effect.WRITES if follower.for_best_play else Effect.ROLLS
        traits |= Trait.READS_ANY_KEY
    elif builtin.name == reach.FIRES or (effect is Effect.READS and follower.may_conflict):
        effect = Effect.WRITES
    changes: dict[str, Any] = {"metered": True, "fails": True, "safe_on": None, "inline": None}
    return evolve(builtin, function=function, effect=effect, traits=traits, **changes)
