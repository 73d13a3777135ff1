"""Translates expressions to WebAssembly text.

Arithmetic, comparisons and the reading of items are written inline, and call the runtime only for
values of other types than the usual ones.

No text of the script enters the module. Strings, containers and named constants are read from the
pool, so scripts that differ only in their numbers share one compiled module.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from itertools import count

from gsruntime.language.builtins.builtin import Builtin
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.odds.native import heap, wat
from gsruntime.odds.native.heap import TAGS, Unrepresentable
from gsruntime.odds.native.inline_lists import pay_if_long
from gsruntime.odds.native.traces import Traces
from gsruntime.odds.native.wat import after, bail_if, choose, get, put, small, word
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import ANY, NUMBERS, Handle, List, Map, Value
from gsruntime.values.limits import Meter

_MOST_ARGUMENTS = (heap.SLOTS - heap.ARGUMENTS) // 8
LITERALS = op.LIST_OF, op.MAP_OF, op.RECORD_OF
_ORDERS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq"}
_OPERATORS = {"+": "add", "-": "sub", "*": "mul", "/": "div"}
# Python compares shorter text without charging for it.
_SHORT_TEXT = 80


class ModuleParts:
    """What the functions of one module share.

    A `varying` constant is never folded. Its word is read from its address in `slots`, where
    whoever runs the module must first put it.
    """

    def __init__(
        self,
        traces: Traces,
        constants: Mapping[t.Function, Value],
        varying: Sequence[t.Function] = (),
    ) -> None:
        self.traces, self.constants = traces, constants
        self.slots = {each: heap.POOL + 8 * at for at, each in enumerate(varying)}
        self.pool = [heap.NONE] * len(varying)
        self.labels = count()
        # The runtime's functions that are called, each with its number of parameters.
        self.imports: dict[str, int] = {}

    def call(self, name: str, *arguments: str) -> str:
        self.imports[name] = len(arguments)
        return f"(call ${name} {' '.join(arguments)})"

    def bail(self) -> str:
        """The block keeps this from passing for a constant, which may be worked out early."""
        return f"(block (result i64) {self.call('bail')})"

    def pooled(self, value: Value) -> str:
        try:
            self.pool.append(self.traces.heap.word(value))
        except Unrepresentable:
            return self.bail()
        return f"(i64.load {small(heap.POOL + 8 * (len(self.pool) - 1))})"


def _plain_integer(value: t.Expression) -> int | None:
    """The value of an Integer that is written out in digits. A named constant is not."""
    if isinstance(value, t.Literal) and value.kind is int and abs(value.value) < 2**59:
        if not value.span.text[:1].isalpha() or value.span.text in ("true", "false"):
            return int(value.value)
    return None


class ExpressionTranslator(ABC):
    """`extra_steps` collects what Python charges for a statement besides its fixed price."""

    def __init__(self, module: ModuleParts) -> None:
        self.module, self.call = module, module.call
        self.locals: dict[object, str] = {}
        self.temporaries = self.extra_steps = 0

    def local(self, thing: object) -> str:
        return self.locals.setdefault(thing, f"$v{len(self.locals)}")

    def temporary(self) -> str:
        """A local that is free until the end of the statement."""
        self.temporaries += 1
        return self.local(self.temporaries)

    def held(self, *codes: str) -> tuple[str, list[str]]:
        """Returns code that works out these words in order, and code that reads each again."""
        setup, reads = "", []
        for code in codes:
            if code.count("(") > 1 and not code.startswith("(i64.load (i32.const"):
                setup += put(name := self.temporary(), code)
                code = get(name)
            reads.append(code)
        return setup, reads

    def values(self, values: Sequence[t.Expression]) -> tuple[str, list[str]]:
        return self.held(*map(self.value, values))

    def value(self, value: t.Expression) -> str:
        """Code that gives the expression's word."""
        operands = value.operands
        if (number := _plain_integer(value)) is not None:
            return word(8 * number)
        match value:
            case t.Literal():
                return self.module.pooled(value.value)
            case t.Constant() if value.function in self.module.slots:
                return f"(i64.load {small(self.module.slots[value.function])})"
            case t.Constant():
                return self.module.pooled(self.module.constants[value.function])
            case t.Load():
                read = get(self.local(value.variable))
                is_unset = f"(i64.eq {read} {word(heap.NONE)})"
                return after(bail_if(is_unset), read) if value.checked else read
            case t.Arithmetic():
                return self._arithmetic(value)
            case t.Compare() | t.Logic() | t.IsSet():
                return wat.as_integer(self.test(value))
            case t.Choose():
                test, (yes, no) = self.test(operands[0]), map(self.value, operands[1:])
                is_simple = yes.count("(") == no.count("(") == 1
                return f"(select {yes} {no} {test})" if is_simple else choose(test, yes, no)
            case t.Field():
                offset = heap.BODY + 8 * value.at
                return wat.header(self.value(operands[0]), offset, heap.RECORD, "i64.load")
            case t.Index():
                setup, (container, index) = self.values(operands)
                address = self.address(container, operands[0].kind, index, operands[1].kind)
                return after(setup, f"(i64.load {address})")
            case t.Concat():
                return self._with_arguments("concat", [*map(self.value, operands)])
            case t.Apply():
                return self.builtin(value.builtin, operands, value)
        return self.module.pooled(self.module.traces.caller)

    def test(self, value: t.Expression) -> str:
        """Code that gives 1 if the Integer is not 0, and otherwise 0."""
        if isinstance(value, t.IsSet):
            return f"(i64.ne {self.value(value.operands[0])} {word(heap.NONE)})"
        if isinstance(value, t.Compare):
            if value.symbol == "!=":
                return f"(i32.eqz {self._compare('==', *value.operands)})"
            return self._compare(value.symbol, *value.operands)
        if not isinstance(value, t.Logic):
            return wat.is_true(self.value(value))
        *others, test = map(self.test, value.operands)
        for other in reversed(others):
            test = wat.both(other, test) if value.symbol == "&&" else wat.either(other, test)
        return f"(i32.eqz {test})" if value.symbol == "!" else test

    def jump(self, value: t.Expression, when: bool, label: str) -> str:
        """Code that goes to the label if the truth of the Integer is `when`."""
        if not isinstance(value, t.Logic):
            test = self.test(value)
            return f"(br_if {label} {test if when else f'(i32.eqz {test})'})"
        *others, last = value.operands
        if value.symbol == "!":
            return self.jump(last, not when, label)
        # Any operand with this truth decides the result.
        decides = value.symbol == "||"
        past = self.label()
        jumps = [self.jump(each, decides, label if decides == when else past) for each in others]
        return f"(block {past} {''.join(jumps)}{self.jump(last, when, label)})"

    def label(self) -> str:
        return f"$l{next(self.module.labels)}"

    def lookup(self, container: str, kind: type, index: str, index_kind: type) -> tuple[str, str]:
        """Returns a test of whether an item can be found at once, and its address if so."""
        if kind is List or (kind is ANY and index_kind is not str):
            tag, place = heap.LIST, f"(i32.wrap_i64 {index})"
            test = f"(i64.lt_u {index} {wat.length(container, tag)})"
            if index_kind is not int:
                test = wat.both(wat.has_tag(index, heap.INT), test)
        elif index_kind is str:
            tag, hint = heap.MAP, wat.header(index, heap.HINT, heap.STR)
            place, keys = f"(i32.shl {hint} {small(3)})", wat.header(container, heap.AUX, tag)
            names = f"(i32.load offset={heap.ITEMS - heap.LIST} {keys})"
            test = wat.both(
                f"(i32.lt_u {hint} {wat.header(container, heap.COUNT, tag)})",
                f"(i64.eq {index} (i64.load (i32.add {names} {place})))",
            )
        else:
            return small(0), small(0)
        if kind is ANY:
            test = wat.both(wat.has_tag(container, tag), test)
        return test, f"(i32.add {wat.header(container, heap.ITEMS, tag)} {place})"

    def address(self, container: str, kind: type, index: str, index_kind: type) -> str:
        """The address of an item, which must be there."""
        is_found, address = self.lookup(container, kind, index, index_kind)
        if kind is List:
            return after(bail_if(f"(i32.eqz {is_found})"), address, "i32")
        search = f"(i32.wrap_i64 {self.call('item_address', container, index)})"
        return choose(is_found, address, search, "i32")

    def _double(self, value: t.Expression) -> str:
        """A number as an f64. It may be infinite, which whoever uses it must check."""
        if value.kind is int:
            return f"(f64.convert_i64_s (i64.shr_s {self.value(value)} {word(3)}))"
        if not self._is_on_doubles(value):
            return wat.header(self.value(value), 0, None, "f64.load")
        assert isinstance(value, t.Arithmetic)
        left, right = value.operands
        # Any other operation keeps a result infinite, but dividing by infinity gives 0.
        read_right = self._finite if value.symbol == "/" else self._double
        return f"(f64.{_OPERATORS[value.symbol]} {self._double(left)} {read_right(right)})"

    def _is_on_doubles(self, value: t.Expression) -> bool:
        is_operator = isinstance(value, t.Arithmetic) and value.symbol in _OPERATORS
        return (
            is_operator and value.kind is float and all(x.kind in NUMBERS for x in value.operands)
        )

    def _finite(self, value: t.Expression) -> str:
        if not self._is_on_doubles(value):
            return self._double(value)
        setup, (bits,) = self.held(f"(i64.reinterpret_f64 {self._double(value)})")
        x = f"(f64.reinterpret_i64 {bits})"
        return after(setup + bail_if(f"(f64.ne (f64.sub {x} {x}) (f64.const 0))"), x, "f64")

    def _arithmetic(self, value: t.Arithmetic) -> str:
        if self._is_on_doubles(value):
            return self.call("new_float", f"(i64.reinterpret_f64 {self._double(value)})")
        symbol, kinds = value.symbol, {each.kind for each in value.operands}
        setup, (a, b) = self.values(value.operands)
        general = self.call("arithmetic", word(ord(symbol)), a, b)
        if not kinds <= {int, ANY}:
            return after(setup, general)
        known = _plain_integer(value.operands[1])
        if symbol in "+-":
            result = get(name := self.temporary())
            # The result overflowed if it lies on the wrong side of `a`.
            is_lower = f"(i64.lt_s {b} {word(0)})" if known is None else small(known < 0)
            side = f"(i64.{'lt_s' if symbol == '+' else 'gt_s'} {result} {a})"
            steps = put(name, f"(i64.{_OPERATORS[symbol]} {a} {b})")
            fast = after(steps + bail_if(f"(i32.ne {side} {is_lower})"), result)
        elif symbol == "*":
            raised = (f"(i64.add {each} {word(2**32)})" for each in (a, b))
            are_small = f"(i64.lt_u (i64.or {' '.join(raised)}) {word(2**33)})"
            fast = choose(are_small, f"(i64.mul (i64.shr_s {a} {word(3)}) {b})", general)
        elif symbol == "%":
            fast = f"(i64.rem_s {a} {b})"
        else:
            fast = f"(i64.shl (i64.div_s {a} {b}) {word(3)})"
            if known is None or known < 0:
                fast = choose(f"(i64.gt_s {b} {word(0)})", fast, general)
        are_integers = wat.has_tag(f"(i64.or {a} {b})", heap.INT)
        return after(setup, fast if kinds == {int} else choose(are_integers, fast, general))

    def _compare(self, symbol: str, left: t.Expression, right: t.Expression) -> str:
        kinds, name = {left.kind, right.kind}, _ORDERS[symbol]
        on_words = "i64.eq" if symbol == "==" else f"i64.{name}_s"
        if kinds == {int} or (symbol == "==" and any(issubclass(x, Handle) for x in kinds)):
            return f"({on_words} {self.value(left)} {self.value(right)})"
        if all(
            x.kind is float or abs(_plain_integer(x) or 0) in range(1, 2**53) for x in (left, right)
        ):
            return f"(f64.{name} {self._finite(left)} {self._finite(right)})"
        if symbol == "==" and kinds in ({List}, {Map}):
            if isinstance(right, t.Apply) and right.builtin in LITERALS and not right.operands:
                return f"(i32.eqz {wat.header(self.value(left), heap.COUNT, TAGS[left.kind])})"
        setup, (a, b) = self.values((left, right))
        if symbol == "==" and kinds == {str}:
            sizes = [len(x.value) for x in (left, right) if isinstance(x, t.Literal)]
            if not any(size < _SHORT_TEXT for size in sizes):
                setup += pay_if_long(a)
            return after(setup, f"(i32.eq {wat.identity(a)} {wat.identity(b)})", "i32")
        if symbol == "==":
            test = f"(i32.wrap_i64 {self.call('equal', a, b)})"
        else:
            test = f"({on_words} {self.call('order', a, b)} {word(0)})"
        if kinds <= {int, ANY}:
            are_integers = wat.has_tag(f"(i64.or {a} {b})", heap.INT)
            test = choose(are_integers, f"({on_words} {a} {b})", test, "i32")
        return after(setup, test, "i32")

    def _with_arguments(self, name: str, codes: Sequence[str], *first: str) -> str:
        """Calls a function that takes any number of values, which it finds in ARGUMENTS."""
        if len(codes) > _MOST_ARGUMENTS:
            return self.module.bail()
        setup, reads = self.held(*codes)
        for at, read in enumerate(reads):
            setup += f"(i64.store {small(heap.ARGUMENTS + 8 * at)} {read})"
        return after(setup, self.call(name, *first, word(len(codes))))

    def _built(self, value: t.Expression) -> Value:
        """The value of a literal that is made only of constants, or else None."""
        if isinstance(value, t.Literal):
            return value.value
        if isinstance(value, t.Constant) and value.function not in self.module.slots:
            return self.module.constants[value.function]
        if isinstance(value, t.Apply) and value.builtin in LITERALS:
            parts = [*map(self._built, value.operands)]
            if not any(part is None for part in parts):
                try:
                    return value.builtin.function(Meter(self.module.traces.limits), *parts)
                except Fault:
                    pass
        return None

    @abstractmethod
    def builtin(
        self, builtin: Builtin, operands: Sequence[t.Expression], use: t.Apply | t.Perform
    ) -> str:
        """Code that gives the word of a builtin's result."""
