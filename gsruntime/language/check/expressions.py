"""Lowers expressions, other than calls."""

import math

from attrs import evolve

from gsruntime.language.builtins.chance import DICE, check_dice
from gsruntime.language.check.calls import Calls
from gsruntime.language.check.emitter import Arm, Emitter, Place
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import applies
from gsruntime.language.syntax import nodes as n
from gsruntime.language.syntax.nodes import decode_text
from gsruntime.values.convert import parse_integer
from gsruntime.values.errors import Fault, Problem
from gsruntime.values.kinds import (
    ANY,
    MAX_INTEGER,
    NUMBERS,
    VOID,
    WORLD,
    Avatar,
    Character,
    List,
    Map,
    a_type,
)
from gsruntime.values.limits import Meter, breach
from gsruntime.values.source import Span
from gsruntime.values.types import Type, as_type

_LONGEST_PURE_LADDER = 4


def _literal_type(kind: type, items: list[t.Expression]) -> Type:
    """The type of a literal. Only records of one kind give it an item type, so `[1]` is plain."""
    types = {item.type for item in items}
    return Type(kind, items[0].type) if len(types) == 1 and items[0].type.layout else as_type(kind)


class ExpressionChecker:
    def __init__(self, emit: Emitter) -> None:
        self.emit, self.rules, self.linker, self.report = emit, emit.rules, emit.linker, emit.report
        if notes := self.linker.notes:
            self.lower = notes.noting(self.lower)  # type: ignore[method-assign, assignment]
        self.calls, emit.lower = Calls(emit), self.lower

    def lower(self, node: n.Expression) -> t.Expression:
        node = n.ungrouped(node)
        span = self.emit.span(node)
        value: t.Expression
        match node:
            case n.Literal():
                return self._literal(node.kind, node.text, span)
            case n.Name():
                return self._name(node, span)
            case n.Member() if node in self.emit.meanings:
                return self._name(node, span)
            case n.Member():
                value = self.rules.field(self.lower(node.owner), node.name.text, span)
            case n.Template():
                value = self.rules.template(self.emit.in_order((), node.parts), span)
            case n.Comprehension():
                value = self._comprehension(node, span)
            case n.Call():
                value = self.calls.lower(node)
                if value.kind is VOID:
                    self.report.error(span, f"{node.name.text} gives no value.")
                    return self.rules.failed(span)
            case n.Chain():
                value = (
                    self._logic(node) if node.symbols[0].text in ("&&", "||") else self._chain(node)
                )
            case n.Prefixed():
                value = self._prefixed(node, span)
            case n.Conditional():
                value = self._conditional(node, span)
            case n.Index():
                container, index = self.emit.in_order((), (node.container, node.index))
                value = self.rules.index(container, index, span)
            case n.ListOf():
                parts = self.emit.in_order((), node.items)
                value = t.Apply(_literal_type(List, parts), span, tuple(parts), op.LIST_OF)
            case n.MapOf():
                parts = self.emit.in_order((), node.keys_and_values)
                parts[::2] = map(self.rules.key, parts[::2])
                value = t.Apply(_literal_type(Map, parts[1::2]), span, tuple(parts), op.MAP_OF)
        return self.emit.shallow(value)

    def _literal(self, kind: str, text: str, span: Span) -> t.Expression:
        if kind == "STRING":
            return self._text(text, span)
        if kind == "TEXT":
            piece = text.replace("{{", "{").replace("}}", "}")
            return self._text(piece, Span(span.source, span.start - 1, span.end))
        if kind == "DICE":
            return self._dice(text, span)
        if kind in ("TRUE", "FALSE"):
            return t.literal(int(kind == "TRUE"), span)
        number = parse_integer(text) if kind == "INTEGER" else float(text.rstrip("fFdD"))
        if number is None or math.isinf(number):
            what = "an Integer" if kind == "INTEGER" else "a Float"
            self.report.add(Problem("syntax", f"This number is too large for {what}.", span))
            return self.rules.failed(span)
        return t.literal(number, span)

    def _text(self, literal: str, span: Span) -> t.Expression:
        text, strays = decode_text(literal)
        for offset in strays[:3]:
            stray = Span(span.source, span.start + offset, span.start + offset + 2)
            hint = r"The escapes are \n, \t, \" and \\."
            self.report.warn(stray, f"{stray.text} is no escape, so the backslash stays.", hint)
        if len(text) > self.emit.limits.value_size:
            self.report.refuse(span, breach(self.emit.limits, "value_size"))
        return t.literal(text, span)

    def _dice(self, text: str, span: Span) -> t.Expression:
        count, sides = map(parse_integer, text.lower().split("d"))
        try:
            if sides is None:
                raise Fault("The number of sides is too large for an Integer.")
            check_dice(Meter(self.emit.limits), MAX_INTEGER if count is None else count, sides)
        except Fault as fault:
            self.report.refuse(span, fault)
        return self.emit.use(DICE, int, span, t.literal(count, span), t.literal(sides, span))

    def _name(self, node: n.Name | n.Member, span: Span) -> t.Expression:
        symbol = self.emit.meanings.get(node)
        if symbol is None or symbol.kind == "unknown":
            return self.rules.failed(span)
        if symbol.kind == "constant":
            return self.linker.constant(symbol, span)
        if symbol.kind == "local":
            return evolve(self.emit.local(symbol, span).value, span=span)
        if symbol.kind == "variable":
            return self.emit.read(self.emit.variables.named[symbol.name], span)
        if symbol.name == "WORLD":
            return t.literal(WORLD, span)
        if symbol.name == "AVATAR":
            return self.emit.use(op.AVATAR, Avatar, span)
        self.emit.forbid_in_constant(span)
        return t.Caller(Character, span, ())

    def looped_over(self, node: n.ForEach | n.Comprehension) -> t.Expression:
        """Lower what a `for ... in` goes over, as a List."""
        items = self.lower(node.items)
        if items.kind is List:
            return items
        items = self.rules.expect(items, (List, Map), "What a for loop goes over")
        wanted = self.emit.type_of(node.type) if items.kind is Map else None
        if wanted and wanted.kind not in (str, ANY, *NUMBERS):
            message = f"A for loop goes over a Map's keys, and none is {wanted.in_words}."
            hint = "Go over gsValues(map), or write ref before the type to change the values."
            self.report.error(items.span, message, hint)
            return self.rules.failed(items.span)
        are_text = items.type.item or (items.kind is Map and node.type.text == "String")
        keys = Type(List, Type(str)) if are_text else List
        return t.Apply(keys, items.span, (items,), op.LOOP_ITEMS)

    def _comprehension(self, node: n.Comprehension, span: Span) -> t.Expression:
        emit, items = self.emit, self.looped_over(node)
        item, made = t.Variable("", items.type.item or ANY), t.Variable("", List)
        variable, place = t.Variable(node.name.text, emit.type_of(node.type)), emit.span(node.name)
        emit.locals[emit.meanings[node]] = Place(variable, (), t.load(variable, place))
        emit.mark_assigned(variable)
        with emit.loop(span), emit.block() as body:
            body.append(t.assign(variable, self.rules.convert(t.load(item, place), variable.type)))
            test = self.rules.condition(self.lower(node.test)) if node.test else None
            with emit.block() as kept:
                value = self.lower(node.value)
            if value.kind is not ANY:
                made.type = value.type if node.joins else Type(List, value.type)
            if value.kind in (List, ANY) and not node.joins:
                value = t.Apply(made.type, span, (value,), op.LIST_OF)
            kept.append(
                t.assign(made, t.Apply(made.type, span, (t.load(made, span), value), op.JOIN))
            )
            body += [t.If(span, (), (test,), kept, [])] if test else kept
        emit.out.append(t.assign(made, t.Apply(made.type, span, (), op.LIST_OF)))
        emit.out.append(t.ForEach(span, (item,), (items,), body))
        return t.load(made, span)

    def _chain(self, node: n.Chain) -> t.Expression:
        left = self.lower(node.operands[0])
        for symbol, operand in zip(node.symbols, node.operands[1:], strict=True):
            left, right = self.emit.in_order((left,), (operand,))
            span = Span(self.emit.source, node.start, operand.end)
            left = self.emit.shallow(self.rules.binary(symbol.text, left, right, span))
        return left

    def _logic(self, node: n.Chain) -> t.Expression:
        """Lower `&&` or `||`. Adjacent operands that emit no statements stay in one node."""
        symbol, span = node.symbols[0].text, self.emit.span(node)
        runs: list[tuple[t.Block, list[t.Expression]]] = []
        for operand in node.operands:
            with self.emit.block() as needed:
                value = self.rules.condition(self.lower(operand), f"Each side of {symbol}")
            if needed or not runs:
                runs.append((needed, []))
            runs[-1][1].append(value)
        self.emit.out += runs[0][0]
        first = t.Logic(int, span, tuple(runs[0][1]), symbol)
        if len(runs) == 1:
            return first
        result = self.emit.temporary(first)
        undecided = result if symbol == "&&" else t.Logic(int, span, (result,), "!")
        for needed, values in runs[1:]:
            update = t.assign(result.variable, t.Logic(int, span, tuple(values), symbol))
            self.emit.out.append(t.If(span, (), (undecided,), [*needed, update], []))
        return result

    def _prefixed(self, node: n.Prefixed, span: Span) -> t.Expression:
        inner = node.operand
        if node.symbol == "!":
            return t.Logic(
                int, span, (self.rules.condition(self.lower(inner), "What follows !"),), "!"
            )
        if isinstance(inner, n.Literal) and inner.kind in ("INTEGER", "FLOAT"):
            return self._literal(inner.kind, "-" + inner.text, span)
        value = self.lower(inner)
        if value.kind is int:
            return t.Arithmetic(int, span, (t.literal(0, span), value), "-")
        if value.kind is not ANY:
            value = self.rules.expect(value, NUMBERS, "What follows -")
        return t.Apply(value.kind, span, (value,), op.NEGATE)

    def _conditional(self, node: n.Conditional, span: Span) -> t.Expression:
        with self.emit.ladder(len(node.tests)) as emit:
            tests, blocks, values = [], [], []
            for test, arm in zip([*node.tests, None], [*node.arms, node.otherwise], strict=True):
                if test:
                    with self.emit.block() as before:
                        tests.append((before, self.rules.condition(self.lower(test))))
                with self.emit.block() as needed:
                    values.append(self.lower(arm))
                blocks.append(needed)
            kind = self._common_type(values, span)
            values = [self.rules.convert(value, kind) for value in values]
            is_pure = not any(blocks) and not any(before for before, _ in tests[1:])
            if is_pure and len(tests) <= _LONGEST_PURE_LADDER:
                self.emit.out += tests[0][0]
                result = values[-1]
                for (_, test_value), value in zip(tests[::-1], values[-2::-1], strict=True):
                    result = t.Choose(kind, span, (test_value, value, result))
                return result
            target = t.Variable("", kind)
            for block, value in zip(blocks, values, strict=True):
                block.append(t.assign(target, value))
            emit(
                [Arm(*test, block) for test, block in zip(tests, blocks, strict=False)], blocks[-1]
            )
            return t.load(target, span)

    def _common_type(self, values: list[t.Expression], span: Span) -> Type | type:
        is_empty = [applies(x, op.LIST_OF) and not x.operands for x in values]
        types = list({x.type: 0 for x, empty in zip(values, is_empty, strict=True) if not empty})
        if len(types) == 1 and (types[0].kind is List or not any(is_empty)):
            return types[0]
        if all(each.layout for each in types) and types[1:]:
            message = f"One arm of this ?: is {types[0].in_words} and another {types[1].in_words}."
            self.report.error(span, message, "Give them one type.")
            return ANY
        kinds = list(dict.fromkeys(value.kind for value in values))
        known = [kind for kind in kinds if kind is not ANY]
        if len(known) > 1 and set(known) != {int, float}:
            message = f"One arm of this ?: is {a_type(known[0])} and another {a_type(known[1])}."
            how = "[x] makes a List" if List in known else '"" + x makes a String'
            self.report.error(span, message, f"Give them one type; {how}.")
            return ANY
        return ANY if ANY in kinds else float if len(kinds) == 2 else kinds[0]
