"""Loads many variants of a script with as few compilations as possible.

A family is the variants that share one checked program. It is loaded without their settings, but
with the constants that those name kept as data. A variant is then only a value for each of those
constants, which the code of `--set` works out.

Some settings cannot be data, and each of their values makes another family: a top-level variable,
a Character, a constant that is derived from another varied one, and a constant that the checker, a
record's default or a gsOdds needs.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from gsruntime.language.check.settings import after_settings
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import expressions_in, statements_in
from gsruntime.language.loading.programs import LoadedProgram
from gsruntime.odds.program import Program
from gsruntime.odds.rewrites import reached
from gsruntime.values.errors import Fault, InputError, ScriptError
from gsruntime.values.kinds import ANY, Handle, Value
from gsruntime.values.limits import Meter

# Each setting's name and text, in the order in which they were given.
Settings = tuple[tuple[str, str], ...]
# Loads one script with these settings, and with the settings of these names left for later.
Load = Callable[[Settings, tuple[str, ...]], Program]


def _constants_in(roots: Iterable[t.Expression]) -> set[t.Function]:
    return {each.function for each in expressions_in(roots) if isinstance(each, t.Constant)}


def _constants_of(functions: Iterable[t.Function]) -> set[t.Function]:
    statements = (x for function in functions for x in statements_in(function.body))
    return _constants_in(operand for each in statements for operand in each.operands)


def _needed_by(program: t.Program, functions: Iterable[t.Function]) -> set[t.Function]:
    """The constants that these functions and the defaults of records depend on."""
    through = t.Call, t.OddsOf
    needed = _constants_of(x for function in functions for x in reached(function, through))
    needed |= _constants_in(value for _, _, value in program.defaults)
    for each in reversed(program.constants):
        if each in needed:
            needed |= _constants_of([each])
    return needed


def constants_used(program: t.Program) -> set[t.Function]:
    return _needed_by(program, [program.main])


def _derived_from(program: t.Program, constants: set[t.Function]) -> list[t.Function]:
    """The constants that depend on these, each after all that it depends on."""
    found, changing = [], set(constants)
    for each in program.constants:
        if not changing.isdisjoint(_constants_of([each])):
            found.append(each)
            changing.add(each)
    return found


def _names_of_data(loaded: LoadedProgram) -> tuple[str, ...]:
    """Which of the program's varied settings can be data."""
    program, through = loaded.program, (t.Call, t.OddsOf)
    statements = (x for each in reached(program.main, through) for x in statements_in(each.body))
    needed = _needed_by(program, (x.function for x in statements if isinstance(x, t.OddsOf)))
    named = {constant for _, constant in program.varied.values()}
    # The type of a setting for an untyped constant comes from the checker.
    named = {x for x in named - needed if x.result.kind is not ANY}
    named = {x for x in named if not issubclass(x.result.kind, Handle)}
    named -= set(_derived_from(program, named))
    return tuple(
        name for name in loaded.request.varied if program.varied.get(name, "  ")[1] in named
    )


def names_of_data(load: Load, names: Sequence[str]) -> tuple[str, ...]:
    """Which of the settings with these names can be data."""
    try:
        loaded = load((), tuple(names)).loaded
    except (ScriptError, InputError):
        # The checker needs the value of one of them, such as the name of a table.
        usable = [x for x in names if names_of_data(load, [x])] if len(names) > 1 else []
        return names_of_data(load, usable) if 0 < len(usable) < len(names) else ()
    return () if loaded.request.confinement else _names_of_data(loaded)


class Family(NamedTuple):
    """`members` has all the settings of each variant, by the variant's index."""

    load: Load
    fixed: Settings
    varied: tuple[str, ...]
    members: Mapping[int, Settings]

    def program(self) -> Program:
        return self.load(self.fixed, self.varied)

    def only(self, members: Iterable[int]) -> "Family":
        return self._replace(members={at: self.members[at] for at in members})

    def values(self, program: Program, member: int) -> dict[t.Function, Value]:
        """The value of each varied constant in one variant."""
        loaded, settings = program.loaded, self.members[member]
        varied, found = loaded.program.varied, {}
        for constant in dict.fromkeys(constant for _, constant in varied.values()):
            own = [
                (x, varied[x][0], text)
                for x, text in settings
                if varied.get(x, "  ")[1] is constant
            ]
            meter, value = Meter(loaded.environment.limits), loaded.constants[constant]
            try:
                found[constant] = after_settings(meter, value, constant.result, own)
            except Fault as fault:
                raise ScriptError(fault.at(constant.span)) from None
        return found


def derived_constants(program: t.Program) -> list[t.Function]:
    return _derived_from(program, {constant for _, constant in program.varied.values()})


def families_of(
    load: Load, members: Mapping[int, Settings], more: Sequence[str] = ()
) -> list[Family]:
    """Groups variants of one script. The settings named in `more` are also kept as data."""
    names = dict.fromkeys([*(name for each in members.values() for name, _ in each), *more])
    varied = names_of_data(load, [*names])
    groups: dict[Settings, dict[int, Settings]] = {}
    for at, settings in members.items():
        groups.setdefault(tuple(x for x in settings if x[0] not in varied), {})[at] = settings
    found = []
    for fixed, group in groups.items():
        family = Family(load, fixed, varied, group)
        if not varied or _is_sound(family):
            found.append(family)
        else:
            found += [Family(load, settings, (), {at: settings}) for at, settings in group.items()]
    return found


def _is_sound(family: Family) -> bool:
    """Whether the varied settings can still be data when the fixed ones are applied."""
    try:
        return _names_of_data(family.program().loaded) == family.varied
    except (ScriptError, InputError):
        return False
