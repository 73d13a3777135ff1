"""Turns an embedder's script and plain Python values into a program and its inputs."""

import re
from collections.abc import Iterable, Mapping, Sequence

from gsruntime.language.compiler.program import Variables
from gsruntime.language.loading.finder import Script
from gsruntime.language.loading.programs import Entry, LoadedProgram, ProgramCache
from gsruntime.language.resolve.symbols import ALWAYS_THERE, WORDS
from gsruntime.values.errors import Fault, InputError
from gsruntime.values.kinds import Character, Value
from gsruntime.values.limits import Limits, Meter
from gsruntime.values.plain import from_python
from gsruntime.values.source import Source
from gsruntime.values.text import quoted
from gsruntime.values.types import Type, type_of
from gsruntime.world.confinement import Confinement
from gsruntime.world.keys import key_text

_NAME = r"(?:[^\W\d]|\$)[\w$]*"
# What GPHUD's objects, NPCs and items give their scripts.
DECLARED: dict[str, type] = {
    "TARGET": Character,
    **dict.fromkeys(("CALLERDISTANCE", "TARGETDISTANCE"), float),
    **dict.fromkeys(("CALLERUUID", "TARGETUUID", "OBJECTNAME", "OBJECTTYPE", "OBJECTKEY"), str),
    **dict.fromkeys(("ITEMNAME", "ITEMVERB", "INVENTORY"), str),
}


def load(
    programs: ProgramCache,
    script: Script | Entry,
    variables: Mapping[str, object] | None = None,
    settings: Mapping[str, object] | None = None,
    ending: Source | None = None,
    words: Sequence[str] = (),
    confinement: Confinement | None = None,
) -> tuple[LoadedProgram, list[Value]]:
    """The `words` are among the inputs only if the script reads ARGS."""
    if confinement is not None and not isinstance(confinement, Confinement):
        raise InputError(f"confinement takes a Confinement, not {confinement!r}.")
    inputs: dict[str, Value] = {}
    declared: dict[str, Type] = {}
    earlier, limits = None, programs.environment.limits
    if isinstance(script, Entry):
        earlier, inputs = script.earlier, dict(script.variables)
        declared = script.variables.types if isinstance(script.variables, Variables) else {}
        script = script.source
    if inputs or variables or settings:
        given = {name: _input(name, value, limits) for name, value in (variables or {}).items()}
        types = {name: declared.get(name) or type_of(value) for name, value in inputs.items()}
        types |= {name: type_of(value) for name, value in given.items()}
        texts = tuple((name, key_text(value)) for name, value in (settings or {}).items())
        loaded = programs.load(script, tuple(types.items()), texts, earlier, ending, confinement)
        values = list((inputs | given).values())
    else:
        loaded, values = programs.load(script, (), (), earlier, ending, confinement), []
    if loaded.program.reads_words:
        values.append(_input(WORDS, [str(word) for word in words], limits))
    return loaded, values


def _input(name: str, value: object, limits: Limits) -> Value:
    if not re.fullmatch(_NAME, name) or name in ALWAYS_THERE:
        raise InputError(f"{quoted(name)} cannot be the name of a variable.")
    try:
        return from_python(Meter(limits), value)
    except Fault as fault:
        raise InputError(f"Cannot pass {name}. {fault.message}") from None


def calling(function: str, arguments: Iterable[str]) -> Source:
    """A script that calls `module.function`."""
    if not re.fullmatch(rf"{_NAME}\.{_NAME}", function):
        raise InputError(f"{quoted(function)} is not of the form module.function.")
    text = f"import {function.partition('.')[0]}; {function}({', '.join(arguments)})"
    return Source(text, "<call>", entry=True)


def checked_character(given: object) -> Character:
    if not isinstance(given, Character):
        raise InputError(f"A Character is needed, not {given!r}. world.character(name) finds one.")
    return given
