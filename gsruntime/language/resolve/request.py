"""The inputs of a compilation: the script, and what the host provides."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from gsruntime.language.builtins.builtin import Builtin, Command
from gsruntime.values.errors import Fault
from gsruntime.values.limits import Limits
from gsruntime.values.source import Source
from gsruntime.values.tables.cells import Cells
from gsruntime.values.text import quoted
from gsruntime.values.types import Type
from gsruntime.world.confinement import Confinement

# Finds a module by its name and the script that imports it. The importer is None for the runtime.
Finder = Callable[[str, Source | None], Source | None]
# Reads a table by its name, its sheet and the script that names it, or raises Fault.
TableFinder = Callable[[str, str | None, Source], Cells]


def no_table(name: str, sheet: str | None, script: Source) -> Cells:
    raise Fault(f"There is no table {quoted(name)}.")


class Environment(NamedTuple):
    """What the host provides to every script.

    `declared` are the variables that the host may pass. The keys of `commands` are case-folded
    names.
    """

    limits: Limits
    builtins: Mapping[str, Builtin]
    commands: Mapping[str, Command]
    declared: Mapping[str, type]
    # Whether to put a `Mark` before each statement, to find which of them run.
    marks: bool = False


class Request(NamedTuple):
    """A script, and everything else that decides how it compiles.

    `settings` replace the initial values of variables and constants, as `--set` does. `earlier`
    holds a REPL session's previous entries, whose definitions still apply, and is None outside a
    session. `result` is an expression to evaluate where the script ends. `varied` names settings
    whose values come later, so the constants that they name are not built into the code.
    """

    source: Source
    inputs: tuple[tuple[str, Type], ...] = ()
    settings: tuple[tuple[str, str], ...] = ()
    earlier: tuple[Source, ...] | None = None
    result: Source | None = None
    confinement: Confinement | None = None
    varied: tuple[str, ...] = ()
