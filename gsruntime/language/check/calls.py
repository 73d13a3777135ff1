"""Lowers calls of builtins, of other scripts and of gsAPI's commands.

A builtin that needs special treatment says so with a `Trait` in its own entry. Calls of a script's
own functions and records are passed on to places.py, since they may have `ref` arguments.

A call of gsAPI becomes a call of a generated function, which takes the actor, the command's name
and its arguments, and has one branch for each command that the name could be.
"""

from collections.abc import Iterator, Sequence
from functools import partial

from attrs import evolve

from gsruntime.language.builtins import BUILTINS, collections
from gsruntime.language.builtins.builtin import Builtin, Command, Effect, Trait
from gsruntime.language.builtins.game import require
from gsruntime.language.check.emitter import UNREACHABLE, Emitter
from gsruntime.language.check.linker import Linker
from gsruntime.language.check.places import Arguments
from gsruntime.language.check.tables import lower_table
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import applies, assigned_in, read_in
from gsruntime.language.resolve.symbols import ALWAYS_THERE, Module
from gsruntime.language.syntax import nodes as n
from gsruntime.values.dice.notation import LONGEST_CACHED, clear_notation, suggesting
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import ANY, VOID, Character, List, Map, Odds, Response
from gsruntime.values.limits import Limits
from gsruntime.values.operators import ON_INTEGERS
from gsruntime.values.source import Source, Span
from gsruntime.values.text import counted
from gsruntime.values.types import Type

_NOWHERE = Span(Source("", "stdlib/_command"), 0, 0)


def link_command(linker: Linker, name: t.Expression, *, elevated: bool) -> t.Function:
    """The function that runs a command. Unless the name is a literal, it has every command."""
    key, known = None, linker.environment.commands
    if isinstance(name, t.Literal) and name.kind is str:
        key = name.value.strip().casefold()
        if key not in known:
            fault = op.no_such_command(
                tuple(command.name for command in known.values()), name.value
            )
            linker.report.add(evolve(fault.at(name.span), kind="warning"))
    if (key, elevated) not in linker.commands:
        keys = [each for each in known if key in (each, None)]
        linker.commands[key, elevated] = _link(linker, keys, elevated)
    return linker.commands[key, elevated]


def runs_commands(function: t.Function) -> bool:
    """Whether `link_command` generated this function."""
    return function.span is _NOWHERE


def command_key(branch: t.If) -> str:
    """The command that this branch of a generated function runs."""
    key = branch.operands[0].operands[1]
    assert isinstance(key, t.Literal)
    return str(key.value)


def _link(linker: Linker, keys: list[str], elevated: bool) -> t.Function:
    known = linker.environment.commands
    parameters = (
        t.Variable("actor", Character),
        t.Variable("name", str),
        t.Variable("texts", List),
    )
    actor, name, texts = (t.load(parameter, _NOWHERE) for parameter in parameters)
    key, result = t.Variable("", str), t.Variable("", ANY)
    body: t.Block = [t.assign(key, t.Apply(str, _NOWHERE, (name,), op.COMMAND_KEY))]
    for each in keys:
        if call := _call(linker, known[each], result, (actor, texts)):
            test = t.Compare(
                int, _NOWHERE, (t.load(key, _NOWHERE), t.literal(each, _NOWHERE)), "=="
            )
            leave = t.Return(_NOWHERE, (), (t.load(result, _NOWHERE),))
            guard = [] if elevated else _guard(known[each], (actor, texts))
            body.append(t.If(_NOWHERE, (), (test,), [*guard, call, leave], []))
    refusal = t.Apply(
        VOID,
        _NOWHERE,
        (t.literal(tuple(command.name for command in known.values()), _NOWHERE), name),
        op.REFUSE_COMMAND,
    )
    body.append(t.Assign(_NOWHERE, (), (refusal,)))
    return t.Function("gsAPI", _NOWHERE, parameters, ANY, body)


def _guard(command: Command, operands: tuple[t.Expression, ...]) -> t.Block:
    if not command.permission:
        return []
    check = partial(require, command.permission)
    builtin = op.operation(check, effect=Effect.READS, name="permission")
    return [t.Perform(_NOWHERE, (t.Variable("", VOID),), operands, builtin)]


def _call(
    linker: Linker, command: Command, result: t.Variable, operands: tuple[t.Expression, ...]
) -> t.Statement | None:
    """The call of a command's body. None if its module lacks it, as an old stored module may."""
    if not isinstance(command.body, str):
        return t.Perform(_NOWHERE, (result,), operands, command.body)
    module_name, _, name = command.body.partition(".")
    module = linker.resolver.modules.named(module_name, None)
    if module is None or name not in module.functions:
        return None
    function = linker.function(module.functions[name])
    types = [str(parameter.type) for parameter in function.parameters]
    if function.refs or types not in (["Character", "List"], ["Character", "List<String>"]):
        message = f"As the command {command.name}, {name} must take a Character and a List."
        linker.report.error(function.span, message, "The List holds Strings, and neither is a ref.")
    return t.Call(_NOWHERE, (result,), operands, function)


# Constants can be built from each other, so a short script could stand for endless work.
_MOST_NODES = 64


class _Unknown(Exception):
    """The value is not known until the script runs."""


def roll_warning(value: t.Expression, limits: Limits) -> Fault | None:
    """Check dice notation whose text is known before the run, and return what is wrong with it."""
    try:
        text = str(_folded(value, iter(range(_MOST_NODES))))
    except (_Unknown, Fault):
        return None
    read = partial(clear_notation, limits=limits, typed=True)
    try:
        with suggesting(read):
            if read(text).words:
                clear_notation(text, limits)
    except Fault as fault:
        return None if fault.at(None).kind == "limit" else fault
    return None


def _folded(value: t.Expression, allowance: Iterator[int]) -> str | int:
    """Evaluate a join or Integer arithmetic of literals and constants. Raise _Unknown otherwise."""
    if next(allowance, None) is None or value.kind not in (str, int):
        raise _Unknown
    parts = [_folded(operand, allowance) for operand in value.operands]
    made: str | int
    match value:
        case t.Literal():
            made = value.value
        case t.Constant(function=t.Function(body=[t.Return(operands=[result])])):
            made = _folded(result, allowance)
        case t.Arithmetic() if all(type(part) is int for part in parts):
            made = ON_INTEGERS[value.symbol](*map(int, parts))
        case _ if isinstance(value, t.Concat) or applies(value, op.TO_TEXT):
            made = "".join(map(str, parts))
        case _:
            raise _Unknown
    if len(str(made)) > LONGEST_CACHED:
        raise _Unknown
    return made


def _is_comparison(node: n.Expression) -> bool:
    node = n.ungrouped(node)
    return isinstance(node, n.Chain) and [s.text[0] in "=!<>" for s in node.symbols] == [True]


class Calls:
    def __init__(self, emit: Emitter) -> None:
        self.emit, self.rules, self.linker, self.report = emit, emit.rules, emit.linker, emit.report
        self.arguments = Arguments(emit)

    def lower(self, node: n.Call) -> t.Expression:
        symbol, span = self.emit.meanings.get(node), self.emit.span(node)
        if symbol is None:
            self.emit.in_order((), node.arguments)
            return self.rules.failed(span)
        if symbol.kind == "function":
            return self.arguments.call(symbol, node, span)
        if symbol.kind == "record":
            return self.arguments.construct(symbol, node, span)
        if label := next(filter(None, node.labels), None):
            hint = "Give them in order, without their names."
            self.report.error(
                self.emit.span(label), f"{symbol.name} takes no named arguments.", hint
            )
        if symbol.kind == "builtin":
            return self._call_builtin(self.linker.environment.builtins[symbol.name], node, span)
        assert symbol.module
        return self._call_script(symbol.module, node, span)

    def _takes(self, node: n.Call, least: int, most: int, signature: str) -> bool:
        given = len(node.arguments)
        if least <= given <= most:
            return True
        wanted = counted(most, "argument") if least == most else f"{least} to {most} arguments"
        message = f"{node.name.text} takes {wanted}, not {given}."
        self.report.error(self.emit.span(node), message, f"It is {signature}.")
        self.emit.in_order((), node.arguments)
        return False

    def _call_script(self, script: Module, node: n.Call, span: Span) -> t.Expression:
        name = node.name.text
        if node.arguments or not self.emit.is_top_level:
            rule = (
                "takes no arguments"
                if self.emit.is_top_level
                else "is called only from the top level"
            )
            hint = f"To use its functions, write import {name}; and then {name}.function(...)."
            self.report.error(span, f"{name} is a script, which {rule}.", hint)
            return self.rules.failed(span)
        function = self.linker.script(script, span)
        return self.run_script(function, span) if function else self.rules.failed(span)

    def run_script(self, function: t.Function, span: Span) -> t.Expression:
        self.emit.changing_calls += 1
        target = t.Variable("", ANY)
        shared = self.emit.passed(function.parameters, span)
        self.emit.out.append(t.Call(span, (target, *function.parameters), shared, function))
        return t.load(target, span)

    def _call_builtin(self, builtin: Builtin, node: n.Call, span: Span) -> t.Expression:
        name, parameters, traits = builtin.name, builtin.parameters, builtin.traits
        self.emit.function.builtins.append((builtin, span))
        required = sum(not parameter.optional for parameter in parameters)
        if not self._takes(node, required, len(parameters), builtin.signature):
            return self.rules.failed(span)
        if Trait.TAKES_ODDS in traits:
            return self._odds(node.arguments[0], span)
        if Trait.TAKES_AN_ITEM in traits:
            return self.arguments.places.take(node, span)
        if Trait.ONLY_IN_TESTS in traits and not self.emit.source.is_test:
            self.report.error(span, f"{name} is only for tests, in a file named *_test.gs.")
        if (
            Trait.ASSERTS in traits
            and self.emit.source.is_test
            and _is_comparison(node.arguments[0])
        ):
            return self._assert_comparison(node, span)
        values = [
            self.rules.expect(value, parameter.types, f"The {parameter.name} of {name}")
            for value, parameter in zip(
                self.emit.in_order((), node.arguments), parameters, strict=False
            )
        ]
        if Trait.CONVERTS in traits:
            return self.rules.convert(values[0], builtin.results[0])
        if Trait.READS_A_TABLE in traits:
            return lower_table(self.emit, node, values)
        if Trait.TESTS_A_NAME in traits:
            return self._defined(values[0], span)
        if Trait.RUNS_A_COMMAND in traits:
            return self._command(builtin, values, span)
        if Trait.TAKES_A_KEY in traits and values[0].kind is Map:
            values[1] = self.rules.key(values[1])
        self._check_use(builtin, values, span)
        if spelled_out := self._spelled_out(builtin, values, span):
            return spelled_out
        closer = builtin.typed and builtin.typed([value.type for value in values])
        kind = closer or builtin.result([value.kind for value in values])
        result = self.emit.use(builtin, kind, span, *values)
        if Trait.GETS_KEY in traits and isinstance(result, t.Load):
            self.rules.key_reads.add(result.variable)
        elif Trait.NEVER_RETURNS in traits:
            self.emit.discard(result)
            self.emit.assigned = UNREACHABLE
            return self.emit.nothing(span)
        return result

    def _spelled_out(
        self, builtin: Builtin, values: Sequence[t.Expression], span: Span
    ) -> t.Expression | None:
        """Writes a shorthand in its longer form, which the odds solvers can follow item by item."""
        function = builtin.function
        is_test = function in (collections.any_true, collections.all_true)
        is_rest = function is collections.part and len(values) == 2
        if not (is_rest or function is collections.last or (is_test and values[0].type.item)):
            return None
        if is_test and values[0].type.item != Type(int):
            self.rules.condition(t.Literal(values[0].type.item or ANY, span, (), None), "Each item")
            return self.rules.failed(span)
        items, binary = self.emit.settled(values[0]), partial(self.rules.binary, span=span)
        length, zero = t.Apply(int, span, (items,), op.LENGTH), t.literal(0, span)
        if is_rest:
            return t.Apply(items.type, span, (items, values[1], length), builtin)
        if not is_test:
            return self.rules.index(items, binary("-", length, t.literal(1, span)), span)
        zeros = t.Apply(int, span, (items, zero), BUILTINS["gsCount"])
        is_any = function is collections.any_true
        return binary("<", zeros, length) if is_any else binary("==", zeros, zero)

    def _assert_comparison(self, node: n.Call, span: Span) -> t.Expression:
        """Lower gsAssert on a comparison, keeping both sides to show if the test fails."""
        test = n.ungrouped(node.arguments[0])
        assert isinstance(test, n.Chain)
        left, right, *rest = map(
            self.emit.settled, self.emit.in_order((), [*test.operands, *node.arguments[1:]])
        )
        holds = self.rules.binary(test.symbols[0].text, left, right, self.emit.span(test))
        message = [self.rules.expect(each, (str,), "The message of gsAssert") for each in rest]
        return t.Apply(VOID, span, (holds, left, right, *message), op.CHECK_COMPARISON)

    def _check_use(self, builtin: Builtin, values: Sequence[t.Expression], span: Span) -> None:
        name, first = builtin.name, values[0] if values else None
        if Trait.ROUNDS in builtin.traits and isinstance(first, t.Arithmetic):
            if first.symbol == "/" and first.kind is int:
                message = f"Integer division truncates before {name} sees the result."
                self.report.warn(span, message, f"Divide by a Float: {name}(n / 2.0).")
        elif builtin.misuse and (reason := builtin.misuse([value.kind for value in values])):
            self.report.error(span, f"{name} {reason}")
        for parameter, value in zip(builtin.parameters, values, strict=False):
            if parameter.role == "dice" and (fault := roll_warning(value, self.emit.limits)):
                self.report.warn(value.span, fault.message, fault.at(value.span).hint)
            item = values[0].type.item
            if parameter.role == "field" and isinstance(value, t.Literal) and item and item.layout:
                self.rules.field(t.Literal(item, span, (), None), str(value.value), value.span)

    def _defined(self, name: t.Expression, span: Span) -> t.Expression:
        self.emit.forbid_in_constant(span)
        fixed, variables = (*ALWAYS_THERE, *self.emit.module.constants), self.emit.variables.named
        if isinstance(name, t.Literal):
            if name.value in fixed or name.value not in variables:
                return t.literal(int(name.value in fixed), span)
            return t.IsSet(int, span, self.emit.passed([variables[name.value]], span))
        self.linker.grow(len(fixed), span)
        places = {key: at + 1 for at, key in enumerate(variables)} | dict.fromkeys(fixed, 0)
        flags = [
            t.IsSet(int, span, (each,)) for each in self.emit.passed([*variables.values()], span)
        ]
        operands = t.literal(places, span), name, t.literal(1, span), *flags
        return t.Apply(int, span, operands, op.IS_DEFINED)

    def _command(
        self, builtin: Builtin, values: Sequence[t.Expression], span: Span
    ) -> t.Expression:
        self.emit.forbid_in_constant(span)
        catches, elevated = Trait.CATCHES in builtin.traits, Trait.ELEVATED in builtin.traits
        if elevated and not self.emit.source.privileged:
            hint = "The host grants that: Runtime(privileged=...), or the --privileged option."
            self.report.error(span, f"{builtin.name} is only for privileged scripts.", hint)
        actor, name, items = values
        texts = t.Apply(List, span, (items,), op.COMMAND_ARGUMENTS)
        function = link_command(self.linker, name, elevated=elevated)
        result, error = t.Variable("", ANY), t.Variable("", str)
        targets = (result, error) if catches else (result,)
        self.emit.out.append(t.Call(span, targets, (actor, name, texts), function, catches))
        failure = t.load(error, span) if catches else t.literal("", span)
        return t.Apply(Response, span, (t.load(result, span), failure), op.RESPONSE)

    def _odds(self, node: n.Expression, span: Span) -> t.Expression:
        """Lower gsOdds. Its argument becomes a function of the variables that it reads."""
        self.emit.forbid_in_constant(span)
        assigned, updated, self.emit.updated = self.emit.assigned, self.emit.updated, None
        with self.emit.block() as body:
            value = self.emit.lower(node)
            body.append(t.Return(span, (), (value,)))
        self.emit.assigned, self.emit.updated = assigned, updated
        own = set(assigned_in(body))
        free = tuple(each for each in dict.fromkeys(read_in(body)) if each.name or each not in own)
        target = t.Variable("", Odds)
        function = t.Function("gsOdds", span, free, value.type, body)
        self.emit.out.append(t.OddsOf(span, (target,), self.emit.passed(free, span), function))
        return t.load(target, span)
