"""One generated Python module, and the way back from its tracebacks to the script.

Its functions are closures over a meter, `rt`, and the meter's cell, `steps`. Each node's line
number is an index into `sites`, so positions cost nothing until something fails.
"""

import ast
from collections.abc import Callable, Iterator, Mapping, Sequence
from math import inf
from types import FrameType, FunctionType
from typing import Any

from gsruntime.language.compiler import templates as py
from gsruntime.language.compiler.support import namespace
from gsruntime.language.ir import tree as t
from gsruntime.values.errors import Fault, Frame, Problem, ScriptError
from gsruntime.values.kinds import Value
from gsruntime.values.limits import Limits, Meter, breach
from gsruntime.values.source import Span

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
    """Counts the nodes generated for one program, since compiling is not paid for in steps."""

    def __init__(self, most: float = inf) -> None:
        self.most = self._left = most

    def take(self, nodes: int, span: Span) -> None:
        self._left -= nodes
        if self._left < 0:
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
        """A name under which generated code sees this object."""
        name = self._global_names.setdefault(id(value), f"g{len(self._global_names)}")
        self.globals[name] = value
        return name

    def build(self, functions: list[ast.stmt], exported: Sequence[str]) -> Binder:
        """Compile. What comes back gives the exported functions, bound to a meter."""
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
