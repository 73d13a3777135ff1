"""A test's gsOdds, estimated by playing its expression many times."""

from collections.abc import Sequence

from attrs import evolve

from gsruntime.language.compiler.program import Compiled
from gsruntime.language.ir import tree as t
from gsruntime.odds.analysis import Analysis, sort_key
from gsruntime.odds.budget import TooBig
from gsruntime.odds.sampling import Sampler
from gsruntime.play.slice import Slice
from gsruntime.values.containers import new_list
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import Odds, Value


def estimate(
    run: Slice, function: t.Function, arguments: Sequence[Value], plays: int, seed: int
) -> Odds:
    """It has the budget of `gsr odds --sample`, and is refused if that allows fewer plays."""
    loaded, limits = run.loaded, run.limits
    analysis = Analysis(
        run.view, loaded.constants, loaded.odds_plans, limits.analysis_steps, limits.analysis_states
    )
    program = evolve(loaded.program, main=function, variables={})
    sampler = Sampler(analysis, Compiled(program, loaded.constants, limits), seed)
    try:
        table, played = sampler.table(arguments, plays)
    except TooBig:
        raise Fault("A gsOdds within this estimate is too big.", kind="limit") from None
    if table.ends:
        problem = table.ends[0][1]
        message = f"The expression in gsOdds fails on line {problem.line}: {problem.message}"
        raise Fault(message, problem.hint)
    if played < plays:
        message = f"The analysis_steps limit allows only {played:,} of these {plays:,} plays."
        raise Fault(message, "Give gsTestEstimate fewer.", "limit")
    pairs = sorted(table.values(), key=lambda pair: sort_key(pair[0]))
    return Odds(new_list(run, [x for x, _ in pairs]), [w for _, w in pairs], table.total)
