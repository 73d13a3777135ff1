"""What the checker is given."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from gsruntime.language.builtins.builtin import Builtin
from gsruntime.language.builtins.commands import Command
from gsruntime.values.limits import Limits
from gsruntime.values.source import Source
from gsruntime.values.types import Type
from gsruntime.world.confinement import Confinement

# The module of this name, as seen from a script, or from the runtime itself if that is None.
Finder = Callable[[str, Source | None], Source | None]


class Environment(NamedTuple):
    """`declared` are the variables that the host may give. `commands` are by folded name."""

    limits: Limits
    builtins: Mapping[str, Builtin]
    commands: Mapping[str, Command]
    declared: Mapping[str, type]
    # Whether to put a `Mark` before each statement, to find which of them run.
    marks: bool = False


class Request(NamedTuple):
    """A script, and all else that decides how it compiles.

    `settings` replace first values. `earlier` is a session's entries so far, whose definitions
    still stand, or None outside a session. `result` is evaluated where the script ends.
    """

    source: Source
    inputs: tuple[tuple[str, Type], ...] = ()
    settings: tuple[tuple[str, str], ...] = ()
    earlier: tuple[Source, ...] | None = None
    result: Source | None = None
    confinement: Confinement | None = None
