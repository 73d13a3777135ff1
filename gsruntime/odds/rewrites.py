"""Makes copies of a lowered program that are changed to suit a question.

Several work on a program with a mark before each statement, which the chances of lines and test
coverage use. One copy records the marks that it passes, one fails at chosen marks, and one has
none.
"""

from collections.abc import Callable, Collection, Iterator

from attrs import evolve

from gsruntime.language.builtins.builtin import Effect
from gsruntime.language.builtins.context import Context
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import statements_in
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import VOID, Value
from gsruntime.values.source import Span


def reached(main: t.Function, through: tuple[type, ...] = (t.Call,)) -> list[t.Function]:
    """The function, followed by every function that it reaches through these kinds of statement."""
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
    """Treats each prompt as a roll, so that the solver follows every random answer."""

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
    """For a `main` that calls a script and then tests a condition: returns the script's value."""
    call, *_, last = main.body
    assert isinstance(call, t.Call) and isinstance(last, t.Return)
    result = t.load(call.targets[0], last.span)
    return evolve(main, body=[*main.body[:-1], evolve(last, operands=(result,))])


# The message of the failure at a mark. It starts with a noncharacter of Unicode.
REACHED = "\ufdd0reached"


def _stop(message: str) -> None:
    # Of a kind that gsAPI does not catch.
    raise Fault(message, kind="refused")


_STOP = op.operation(_stop, metered=False)


def marks_in(main: t.Function, through: tuple[type, ...] = (t.Call,)) -> set[Span]:
    statements = (x for each in reached(main, through) for x in statements_in(each.body))
    return {each.span for each in statements if isinstance(each, t.Mark)}


def stopping_at(main: t.Function, marks: Collection[Span]) -> t.Function:
    """A copy that fails with `REACHED` at these marks, and has no other marks."""

    def change(statement: t.Statement) -> t.Block:
        if not isinstance(statement, t.Mark):
            return [statement]
        if (span := statement.span) not in marks:
            return []
        return [t.Assign(span, (), (t.Apply(VOID, span, (t.literal(REACHED, span),), _STOP),))]

    return rewritten(main, change)


def up_to(main: t.Function, marks: Collection[Span]) -> t.Function:
    """A copy that returns after the last top-level statement that can lead to one of the marks."""
    body = list(main.body)
    while body and marks_in(evolve(main, body=body[-1:])).isdisjoint(marks):
        body.pop()
    return evolve(main, body=[*body, t.Return(main.span, (), (t.literal(0, main.span),))])


def unmarked(main: t.Function) -> t.Function:
    return stopping_at(main, ())


def without_result(main: t.Function) -> t.Function:
    """A copy that returns 0, so that the solver drops all that only the result reads."""

    def block(statements: t.Block) -> t.Block:
        return [
            evolve(x, operands=(t.literal(0, x.span),))
            if isinstance(x, t.Return)
            else x.with_blocks([*map(block, x.blocks)])
            for x in statements
        ]

    return evolve(main, body=block(main.body))


class Seen:
    """Records which marks are passed by the programs that `noting` makes."""

    def __init__(self) -> None:
        # Numbers, since a play passes many marks and a span is slow to hash.
        self.numbers: dict[Span, int] = {}
        self.passed: set[int] = set()
        self._note = op.operation(self.passed.add, metered=False)

    def noting(self, main: t.Function) -> t.Function:
        def change(statement: t.Statement) -> t.Block:
            if not isinstance(statement, t.Mark):
                return [statement]
            span = statement.span
            number = t.literal(self.numbers.setdefault(span, len(self.numbers)), span)
            return [evolve(statement, operands=(t.Apply(VOID, span, (number,), self._note),))]

        return rewritten(main, change)

    def __contains__(self, mark: Span) -> bool:
        return self.numbers.get(mark) in self.passed
