"""The five workloads, with limits on, beside plain Python and four other sandboxes."""

import ast
import operator
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import asteval
import RestrictedPython as restricted
from lupa.lua54 import LuaRuntime
from pydantic_monty import Monty
from RestrictedPython import Eval, Guards

from benchmarks.timing import best_times, duration, table
from benchmarks.workloads import plain
from gsruntime import WORLD, Limits, Runtime, World

FOLDER = Path(__file__).with_name("workloads")
PYTHON = "Plain Python"
CALLS = {
    "attack": "all_attacks()",
    "loop": "churn(1000000, 12345)",
    "fib": "fib(24)",
    "lists": "shuffle(20000, 12345)",
    "strings": "build(20000)",
}
# Given a workload's name, runs it.
Runner = Callable[[str], object]


def _python_functions() -> str:
    module = ast.parse((FOLDER / "plain.py").read_text())
    return "\n".join(ast.unparse(x) for x in module.body if isinstance(x, ast.FunctionDef))


def _gsruntime() -> Runner:
    runtime = Runtime(World(), path=[FOLDER], limits=Limits(steps=10**9))
    return lambda name: runtime.start(name, WORLD).value


def _lua() -> Runner:
    workloads = LuaRuntime().execute((FOLDER / "plain.lua").read_text())
    return lambda name: workloads[name]()


def _monty(session: Any) -> Runner:
    session.feed_run(_python_functions())
    return lambda name: session.feed_run(CALLS[name])


def _restricted_python() -> Runner:
    updates = {"+=": operator.iadd, "-=": operator.isub}
    names = {
        "__builtins__": {**restricted.safe_builtins, "list": list, "sorted": sorted},
        "_getattr_": Guards.safer_getattr,
        "_getitem_": Eval.default_guarded_getitem,
        "_getiter_": Eval.default_guarded_getiter,
        "_write_": Guards.full_write_guard,
        "_inplacevar_": lambda symbol, left, right: updates[symbol](left, right),
    }
    exec(restricted.compile_restricted(_python_functions()), names)
    return lambda name: eval(CALLS[name], names)


def _asteval() -> Runner:
    interpreter = asteval.Interpreter()
    interpreter(_python_functions(), raise_errors=True)
    return lambda name: interpreter(CALLS[name], raise_errors=True)


def _checked(runner: Runner, name: str) -> None:
    assert runner(name) == plain.EXPECTED[name]


def report() -> str:
    with Monty() as pool, pool.checkout() as session:
        runners: dict[str, Runner] = {
            PYTHON: lambda name: plain.WORKLOADS[name](),
            "gsruntime": _gsruntime(),
            "Lua 5.4": _lua(),
            "pydantic-monty": _monty(session),
            "RestrictedPython": _restricted_python(),
            "asteval": _asteval(),
        }
        times = {
            name: best_times({who: partial(_checked, runners[who], name) for who in runners}, 200)
            for name in CALLS
        }
    peers = list(runners)[1:]
    ratios = {name: [took[who] / took[PYTHON] for who in peers] for name, took in times.items()}
    ratios["geometric mean"] = [*map(geometric_mean, zip(*ratios.values(), strict=True))]
    rows = (
        [name, duration(times[name][PYTHON]) if name in times else "", *(f"{x:.3g}" for x in row)]
        for name, row in ratios.items()
    )
    return table(["Workload", PYTHON, *peers], rows)
