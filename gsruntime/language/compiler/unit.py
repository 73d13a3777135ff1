"""One generated Python module: its globals, its names, and its map back to the script.

Generated code sees only the names in `namespace()`, and none of Python's builtins. Its functions
are closures over two variables: `rt`, the run's meter, and `steps`, the steps that it has left.

The line number of each generated node is an index into `Unit.sites`, a list of script positions. A
Python traceback therefore gives the script's stack, and positions cost nothing until a failure.
"""

import ast
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from math import inf
from types import FrameType, FunctionType
from typing import Any, NoReturn

from gsruntime.language.compiler import templates as py
from gsruntime.language.ir import tree as t
from gsruntime.values import containers, convert, operators, writing
from gsruntime.values.errors import Fault, Frame, Problem, ScriptError
from gsruntime.values.kinds import List, Map, Record, Value
from gsruntime.values.limits import Limits, Meter, breach
from gsruntime.values.source import Span

# A loop that fails has paid for at most this many turns that it never took.
TURNS_PAID_AT_ONCE = 512
_NODES_FOR_SPEED = 30_000


def _unassigned(name: str) -> NoReturn:
    hint = f'Give it a value on every path to here, or test gsDefined("{name}").'
    raise Fault(f"{name} has no value yet.", hint)


def _too_deep(meter: Meter) -> NoReturn:
    raise breach(meter.limits, "call_depth")


def _grown(meter: Meter, text: str, paid_for: int) -> int:
    """Pay for an append, with some room to spare. Return the length that is now paid for."""
    meter.check_size(len(text))
    ahead = min(len(text) + len(text) // 8, meter.limits.value_size)
    meter.pay_characters(ahead - paid_for + 16)
    return ahead


def _paid_turns(meter: Meter, turns: range, price: int) -> Iterator[int]:
    def batches() -> Iterator[range]:
        for start in turns[::TURNS_PAID_AT_ONCE]:
            batch = range(start, min(start + TURNS_PAID_AT_ONCE, turns.stop))
            meter.pay(price * len(batch))
            yield batch

    return chain.from_iterable(batches())


def _paid_items(meter: Meter, items: Iterable[object], price: int) -> Iterator[object]:
    def batches() -> Iterator[list[object]]:
        rest = iter(items)
        while batch := list(islice(rest, TURNS_PAID_AT_ONCE)):
            meter.pay(price * len(batch))
            yield batch

    return chain.from_iterable(batches())


def namespace() -> dict[str, object]:
    """The globals of generated code."""
    return {
        "__builtins__": {},
        "len": len,
        "type": type,
        "int": int,
        "range": range,
        "str": str,
        "object": object,
        "List": List,
        "Map": Map,
        "Record": Record,
        "unassigned": _unassigned,
        "too_deep": _too_deep,
        "paid_turns": _paid_turns,
        "paid_items": _paid_items,
        "grown": _grown,
        "in_range": convert.in_range,
        "finite": convert.finite,
        "to_text": convert.to_text,
        "divide": operators.divide,
        "remainder": operators.remainder,
        "divide_floats": operators.divide_floats,
        "remainder_of_floats": operators.remainder_of_floats,
        "arithmetic": operators.arithmetic,
        "compare": operators.compare,
        "joined_text": operators.joined_text,
        "add_to_text": operators.add_to_text,
        "item": containers.item,
        "put": writing.put,
        "compared": operators.compared,
        "copy": containers.copy,
        "made_list": containers.made_list,
        "made_record": containers.made_record,
        "fit": containers.fit,
    }


Binder = Callable[[Meter], Any]

_MODULE = """
def outer(steps):
    def bind(rt):
        nonlocal steps
        BODY
        return RESULT
    return bind
"""


class Room:
    """Limits the nodes generated for one program, since compiling is not counted in steps."""

    def __init__(self, most: float = inf) -> None:
        self.most, self._taken = most, 0

    @property
    def is_ample(self) -> bool:
        """Whether to prefer fast code to short code. A very large program gets the short."""
        return self._taken < _NODES_FOR_SPEED

    def take(self, nodes: int, span: Span) -> None:
        self._taken += nodes
        if self._taken > self.most:
            message = f"The script is too large: it compiles to more than {self.most:,} nodes."
            hint = "Put code that repeats into a function or a loop, or split the script."
            raise ScriptError(Problem("limit", message, span, hint))


class Unit:
    def __init__(
        self, limits: Limits, constants: Mapping[t.Function, Value], room: Room | None = None
    ) -> None:
        self.room = room or Room()
        self.limits, self.constants = limits, constants
        self.globals = namespace()
        self.sites: list[Frame] = []
        self._names: dict[object, str] = {}
        self._global_names: dict[int, str] = {}

    def line(self, function: str, span: Span) -> int:
        if not self.sites or self.sites[-1].span is not span or self.sites[-1].function != function:
            self.sites.append(Frame(function, span))
        return len(self.sites)

    def name(self, thing: object) -> str:
        """The Python name of a variable or function."""
        if thing not in self._names:
            self._names[thing] = f"v{len(self._names)}"
        return self._names[thing]

    def variable_names(self) -> dict[str, str]:
        """The script's name for each Python variable that has one."""
        return {held: x.name for x, held in self._names.items() if type(x) is t.Variable and x.name}

    def hold(self, value: object) -> str:
        """Make an object a global of the generated code, and return its name there."""
        name = self._global_names.setdefault(id(value), f"g{len(self._global_names)}")
        self.globals[name] = value
        return name

    def build(self, functions: list[ast.stmt], exported: Sequence[str]) -> Binder:
        """Compile the module. Return a function that binds the exported functions to a meter."""
        result = py.located(ast.Tuple, 1, [py.name(name, 1) for name in exported], ast.Load())
        module = ast.Module(py.statements(_MODULE, 1, BODY=functions, RESULT=result), [])
        made: dict[str, Any] = {}
        exec(compile(module, "<gs>", "exec", dont_inherit=True), self.globals, made)
        code, names = made["outer"](0).__code__, self.globals
        return lambda meter: FunctionType(code, names, closure=(meter.steps,))(meter)

    def frames(self, error: BaseException) -> Iterator[tuple[FrameType, Frame]]:
        """The generated frames that the exception passed through, outermost first."""
        traceback = error.__traceback__
        while traceback:
            if traceback.tb_frame.f_globals is self.globals:
                yield traceback.tb_frame, self.sites[(traceback.tb_lineno or 1) - 1]
            traceback = traceback.tb_next

    def problem(self, error: Fault | RecursionError) -> Problem:
        fault = error if isinstance(error, Fault) else breach(self.limits, "call_depth")
        sites = [site for _, site in self.frames(error)]
        stack = tuple(site for site in reversed(sites) if not site.span.source.internal)
        return fault.at(stack[0].span if stack else None, stack)


class Writer:
    """Makes the nodes of one generated function, each with its position in the script."""

    def __init__(self, unit: Unit, function_name: str) -> None:
        self.unit, self.function_name = unit, function_name
        self.temporaries = 0

    def line(self, span: Span) -> int:
        return self.unit.line(self.function_name, span)

    def code(self, template: str, span: Span, **holes: Any) -> ast.expr:
        self.unit.room.take(py.size(template), span)
        return py.expression(template, self.line(span), **holes)

    def constant(self, value: object, span: Span) -> Any:
        if type(value) in (int, float, str) or value is None:
            return py.located(ast.Constant, self.line(span), value)
        return py.name(self.unit.hold(value), self.line(span))

    def temporary(self) -> str:
        self.temporaries += 1
        return f"t{self.temporaries}"
