"""Rewrites a checked program so that it obeys a confinement.

Rights belong to code, so nothing is switched on or off while a script runs. Starting from the top
level, each reachable function is copied at most twice:

- In the confined copy, every builtin that touches the world goes through a `Guard`.
- The trusted copy has full rights. It passes them on only to functions in the host's sources.

Confined code enters a trusted copy only by calling a trusted function or command, after the
arguments have been evaluated and checked. When that call returns, its changes are made final, so
the script cannot undo a bad roll by failing.

Play, replay and odds all use the rewritten program. An unconfined program is not rewritten.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

from attrs import evolve

from gsruntime.language.builtins import BUILTINS
from gsruntime.language.builtins.builtin import Builtin, Effect, Trait
from gsruntime.language.builtins.context import Context
from gsruntime.language.builtins.guard import (
    check_actor,
    enter_trusted,
    forbidden,
    guarded,
    refuse_command,
    without_hints,
)
from gsruntime.language.check.calls import command_key, runs_commands
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.resolve.request import Environment
from gsruntime.values.errors import InputError, ScriptError
from gsruntime.values.kinds import VOID, Character
from gsruntime.values.source import Source, Span
from gsruntime.world.confinement import Confinement, matches


class Rights(NamedTuple):
    """What the host trusts in one program. Only code in `sources` can have full rights.

    `functions` names, for each trusted function, the parameter that must be the CALLER. None means
    its first Character, and "" means that there is no such parameter.
    """

    sources: frozenset[Source]
    functions: Mapping[tuple[Source, str], str | None]
    commands: frozenset[str]


def confined(
    program: t.Program, confinement: Confinement, rights: Rights, environment: Environment
) -> t.Program:
    """Raises ScriptError if confined code names a builtin that it may not call."""
    copier = _Copier(confinement, rights, environment)
    for constant in program.constants:
        if constant.span.source not in rights.sources:
            copier.check_builtins(constant)
    return evolve(program, main=copier.all_from(program.main))


def _check(
    span: Span, test: Callable[..., None], *operands: t.Expression, effect: Effect = Effect.READS
) -> t.Perform:
    builtin = op.operation(test, effect=effect, name="confinement")
    return t.Perform(span, (t.Variable("", VOID),), operands, builtin)


def _make_final(run: Context) -> None:
    run.make_final()


def _acting_place(function: t.Function, name: str | None) -> int | None:
    for at, parameter in enumerate(function.parameters):
        if parameter.kind is Character and name in (None, parameter.name):
            return at
    if name:
        raise InputError(f"The trusted function {function.name} has no Character named {name}.")
    return None


class _Copier:
    """Makes the copies. In its methods, `free` means that the code being copied has full rights."""

    def __init__(self, confinement: Confinement, rights: Rights, environment: Environment) -> None:
        self.confinement, self.rights, self.commands = confinement, rights, environment.commands
        self._hosted = {
            x for name, x in environment.builtins.items() if x is not BUILTINS.get(name)
        }
        self._copies: dict[tuple[t.Function, bool], t.Function] = {}
        self._queue: list[tuple[t.Function, bool]] = []

    def all_from(self, main: t.Function) -> t.Function:
        root = self._copy(main, free=False)
        for function, free in self._queue:
            if not free:
                self.check_builtins(function)
            is_menu = runs_commands(function) and not free
            body = self._commands(function.body) if is_menu else self._block(function.body, free)
            self._copies[function, free].body = body
        return root

    def check_builtins(self, function: t.Function) -> None:
        for builtin, span in function.builtins:
            name, traits = builtin.name, builtin.traits
            exactly = builtin in self._hosted or bool(
                traits & (Trait.NEEDS_OWN_GRANT | Trait.ELEVATED)
            )
            is_listed = matches(self.confinement.builtins, name, exactly=exactly)
            if not is_listed or Trait.ONLY_IN_TESTS in traits:
                raise ScriptError(forbidden(f"call {name}").at(span))

    def _copy(self, function: t.Function, free: bool) -> t.Function:
        if (key := (function, free)) not in self._copies:
            self._copies[key] = evolve(function, body=[])
            self._queue.append(key)
        return self._copies[key]

    def _block(self, block: t.Block, free: bool) -> t.Block:
        return [made for statement in block for made in self._statement(statement, free)]

    def _statement(self, statement: t.Statement, free: bool) -> Iterator[t.Statement]:
        match statement:
            case t.Perform():
                yield evolve(statement, builtin=self._builtin(statement.builtin, free))
            case t.OddsOf():
                yield evolve(statement, function=self._copy(statement.function, free))
            case t.Call(function=function) if free:
                is_hosts = runs_commands(function) or function.span.source in self.rights.sources
                yield evolve(statement, function=self._copy(function, is_hosts))
            case t.Call():
                yield from self._confined_call(statement)
            case _:
                blocks = [self._block(each, free) for each in statement.blocks]
                yield evolve(statement).with_blocks(blocks)

    def _builtin(self, builtin: Builtin, free: bool) -> Builtin:
        if free:
            names_keys = builtin.traits & (Trait.GETS_KEY | Trait.ADDS_TO_KEY)
            return without_hints(builtin) if names_keys else builtin
        if builtin.effect is Effect.ROLLS or builtin in self._hosted:
            return builtin
        return guarded(builtin, self.confinement)

    def _confined_call(self, call: t.Call) -> Iterator[t.Statement]:
        function, span, operands = call.function, call.span, list(call.operands)
        # The span of a function is its name. That of a script or a gsAPI is empty.
        key = function.span.source, function.span.text
        is_trusted = key in self.rights.functions
        at = 0 if runs_commands(function) else None
        if is_trusted:
            at = _acting_place(function, self.rights.functions[key])
        for place, operand in enumerate(operands):
            if (is_trusted or place == at) and not isinstance(operand, t.Load):
                yield t.assign(held := t.Variable("", operand.type), operand)
                operands[place] = t.load(held, span)
        if at is not None:
            what = function.name if is_trusted else "a command"
            yield _check(span, partial(check_actor, what), operands[at])
        call = evolve(call, operands=tuple(operands), function=self._copy(function, is_trusted))
        yield from self._trusted(call, function.name, is_command=False) if is_trusted else [call]

    def _trusted(self, call: t.Statement, name: str, *, is_command: bool) -> t.Block:
        enter = partial(enter_trusted, self.confinement, name, is_command)
        before = _check(call.span, enter, *call.operands, effect=Effect.WRITES)
        return [before, call, _check(call.span, _make_final)]

    def _commands(self, block: t.Block) -> t.Block:
        """Rewrite a gsAPI function that confined code calls. It has one branch for each command."""
        made: t.Block = []
        for statement in block:
            if not isinstance(statement, t.If):
                made.append(evolve(statement))
                continue
            command = self.commands[key := command_key(statement)]
            is_trusted, is_python = key in self.rights.commands, not isinstance(command.body, str)
            exactly = is_python and not is_trusted
            # The permission's check and a host's Python are the host's own code.
            then = [
                copy
                for each in statement.then
                for copy in self._statement(each, is_trusted or not isinstance(each, t.Call))
            ]
            if is_trusted:
                # The branch ends with the command's call, and the return of its result.
                then[-2:-1] = self._trusted(then[-2], command.name, is_command=True)
            if not matches(self.confinement.commands, command.name, exactly=exactly):
                then = [_check(statement.span, partial(refuse_command, command.name))]
            made.append(evolve(statement, then=then))
        return made
