"""Copies of a lowered program, changed to suit a question."""

from collections.abc import Callable, Iterator

from attrs import evolve

from gsruntime.language.builtins.builtin import Effect
from gsruntime.language.builtins.context import Context
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import statements_in
from gsruntime.values.kinds import Value


def reached(main: t.Function, through: tuple[type, ...] = (t.Call,)) -> list[t.Function]:
    """The function, and then all that statements of these kinds lead to."""
    found, seen = [main], {main}
    for function in found:
        for each in statements_in(function.body):
            if isinstance(each, through) and isinstance(each, t.Call | t.OddsOf):
                if each.function not in seen:
                    seen.add(each.function)
                    found.append(each.function)
    return found


def rewritten(main: t.Function, change: Callable[[t.Statement], t.Block]) -> t.Function:
    """A copy of the function and all that it calls, with each statement replaced."""
    copies = {function: evolve(function, body=[]) for function in reached(main)}

    def block(statements: t.Block) -> Iterator[t.Statement]:
        for statement in statements:
            for made in change(statement.with_blocks([[*block(x)] for x in statement.blocks])):
                if isinstance(made, t.Call):
                    made = evolve(made, function=copies[made.function])
                yield made

    for function, copy in copies.items():
        copy.body = [*block(function.body)]
    return copies[main]


def with_drawn_answers(main: t.Function) -> t.Function:
    """Each prompt is a roll, so the solver tries every way in which its policy can draw."""

    def change(statement: t.Statement) -> t.Block:
        if not isinstance(statement, t.Perform) or statement.builtin.effect is not Effect.ASKS:
            return [statement]
        ask, span = statement.builtin.function, statement.span

        def function(run: Context, *arguments: Value) -> Value:
            run.site = span
            return ask(run, *arguments)

        builtin = evolve(statement.builtin, function=function, effect=Effect.ROLLS)
        return [evolve(statement, builtin=builtin)]

    return rewritten(main, change)


def with_script_result(main: t.Function) -> t.Function:
    """`main` calls a script and then runs an ending. If that just ends, give the script's value."""
    call, *_, last = main.body
    assert isinstance(call, t.Call) and isinstance(last, t.Return)
    result = t.load(call.targets[0], last.span)
    return evolve(main, body=[*main.body[:-1], evolve(last, operands=(result,))])
