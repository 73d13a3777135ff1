"""Compiles a whole program for play."""

import ast
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from attrs import evolve

from gsruntime.language.compiler.refs import asking_functions
from gsruntime.language.compiler.statements import StatementWriter
from gsruntime.language.compiler.unit import Binder, Room, Unit
from gsruntime.language.ir import tree as t
from gsruntime.values.errors import Fault, ScriptError
from gsruntime.values.kinds import Value, size_of
from gsruntime.values.limits import Limits, Meter, breach, most_nodes
from gsruntime.values.types import Type, type_of


class _MainWriter(StatementWriter):
    def leave(self, statement: t.Statement) -> list[ast.stmt]:
        if not isinstance(statement, t.Return):
            return super().leave(statement)
        value, names = self.value(statement.operands[0]), self.unit.hold(locals)
        return self.lines("return X, F()", statement.span, X=value, F=names)


def _compile(unit: Unit, main: t.Function) -> Binder:
    """Compile a function and all that it calls. When run, it returns its result and its locals."""
    queue, seen, asking = [main], {main}, asking_functions(main)

    def link(function: t.Function) -> str:
        if function not in seen:
            seen.add(function)
            queue.append(function)
        return unit.name(function)

    definitions = []
    for function in queue:
        kind = _MainWriter if function is main else StatementWriter
        writer = kind(unit, function.name, function.body, link)
        writer.plan_lending(function.body, asking)
        definitions.append(writer.function(function))
    return unit.build(definitions, [unit.name(main)])


class _Constants(dict[t.Function, Value]):
    """Evaluates each constant on first use, since a conversion may need any record's defaults."""

    def __init__(self, limits: Limits, room: Room) -> None:
        self._room = room
        self._meter, self._started = Meter(limits), set[t.Function]()

    def __missing__(self, function: t.Function) -> Value:
        if function in self._started:
            raise Fault(f"The value of {function.name} depends on itself.")
        self._started.add(function)
        unit = Unit(self._meter.limits, self, self._room)
        try:
            self[function], _ = _compile(unit, function)(self._meter)[0](1)
        except Fault as fault:
            problem = unit.problem(fault)
            raise ScriptError(evolve(problem, span=problem.span or function.span)) from None
        except RecursionError:
            raise ScriptError(breach(self._meter.limits, "nesting").at(function.span)) from None
        return self[function]

    def value(self, constant: t.Expression) -> Value:
        if isinstance(constant, t.Constant):
            return self[constant.function]
        assert isinstance(constant, t.Literal)
        return constant.value


def evaluate_constants(
    program: t.Program, limits: Limits, room: Room | None = None
) -> dict[t.Function, Value]:
    """Evaluate all constants, within the steps of one run. Raise ScriptError if one fails."""
    values = _Constants(limits, room or Room(most_nodes(limits)))
    for layout, name, constant in program.defaults:
        layout.defaults[name] = partial(values.value, constant)
    found, size = {function: values[function] for function in program.constants}, 0
    for _, _, constant in program.defaults:
        # They are stored with each record that goes into a journal.
        if (size := size + size_of(values.value(constant))) > limits.value_size:
            raise ScriptError(breach(limits, "value_size").at(constant.span))
    return found


class Variables(dict[str, Value]):
    """The values of top-level variables. `types` keeps each `List<T>` and `Map<T>` type."""

    types: dict[str, Type]


def declared_type(held: Mapping[str, Value], name: str) -> Type:
    declared = held.types.get(name) if isinstance(held, Variables) else None
    return declared or type_of(held[name])


class Compiled:
    """A program that is ready to run any number of times."""

    def __init__(
        self,
        program: t.Program,
        constants: Mapping[t.Function, Value],
        limits: Limits,
        room: Room | None = None,
    ) -> None:
        self.unit = Unit(limits, constants, room or Room(most_nodes(limits)))
        self._bind = _compile(self.unit, program.main)
        replaced = [*program.main.parameters, *program.variables.values()]
        self._names = [(variable.name, self.unit.name(variable)) for variable in replaced]
        self._types = {name: x.type for name, x in program.variables.items() if x.type.item}

    def run(self, context: Meter, inputs: Sequence[Value]) -> tuple[Value, Mapping[str, Any]]:
        """Return the script's result, and the Python locals to pass to `variables`."""
        (main,) = self._bind(context)
        result: tuple[Value, Mapping[str, Any]] = main(context.limits.call_depth + 1, *inputs)
        return result

    def locals_at(self, interruption: BaseException) -> Mapping[str, Any]:
        frame = next(self.unit.frames(interruption), None)
        return dict(frame[0].f_locals) if frame else {}

    def variables(self, held: Mapping[str, Any]) -> Variables:
        """The top level's assigned variables."""
        found = Variables({name: held[x] for name, x in self._names if held.get(x) is not None})
        found.types = self._types
        return found
