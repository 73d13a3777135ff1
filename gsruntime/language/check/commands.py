"""Links gsAPI's commands, each as a function of the actor, the command's name and its texts."""

from functools import partial

from attrs import evolve

from gsruntime.language.builtins.builtin import Effect
from gsruntime.language.builtins.commands import Command
from gsruntime.language.builtins.permissions import require
from gsruntime.language.check.linker import Linker
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.values.kinds import ANY, VOID, Character, List
from gsruntime.values.source import Source, Span

_NOWHERE = Span(Source("", "stdlib/_command"), 0, 0)


def link_command(linker: Linker, name: t.Expression, *, elevated: bool) -> t.Function:
    """A name that is written out links that command alone; any other links them all."""
    key, known = None, linker.environment.commands
    if isinstance(name, t.Literal) and name.kind is str:
        key = name.value.strip().casefold()
        if key not in known:
            fault = op.no_such_command(
                tuple(command.name for command in known.values()), name.value
            )
            linker.report.add(evolve(fault.at(name.span), kind="warning"))
    if (key, elevated) not in linker.commands:
        keys = [each for each in known if key in (each, None)]
        linker.commands[key, elevated] = _link(linker, keys, elevated)
    return linker.commands[key, elevated]


def runs_commands(function: t.Function) -> bool:
    return function.span is _NOWHERE


def command_key(branch: t.If) -> str:
    """The command that this branch of such a function runs."""
    key = branch.operands[0].operands[1]
    assert isinstance(key, t.Literal)
    return str(key.value)


def _link(linker: Linker, keys: list[str], elevated: bool) -> t.Function:
    known = linker.environment.commands
    parameters = (
        t.Variable("actor", Character),
        t.Variable("name", str),
        t.Variable("texts", List),
    )
    actor, name, texts = (t.load(parameter, _NOWHERE) for parameter in parameters)
    key, result = t.Variable("", str), t.Variable("", ANY)
    body: t.Block = [t.assign(key, t.Apply(str, _NOWHERE, (name,), op.COMMAND_KEY))]
    for each in keys:
        if call := _call(linker, known[each], result, (actor, texts)):
            test = t.Compare(
                int, _NOWHERE, (t.load(key, _NOWHERE), t.literal(each, _NOWHERE)), "=="
            )
            leave = t.Return(_NOWHERE, (), (t.load(result, _NOWHERE),))
            guard = [] if elevated else _guard(known[each], (actor, texts))
            body.append(t.If(_NOWHERE, (), (test,), [*guard, call, leave], []))
    refusal = t.Apply(
        VOID,
        _NOWHERE,
        (t.literal(tuple(command.name for command in known.values()), _NOWHERE), name),
        op.REFUSE_COMMAND,
    )
    body.append(t.Assign(_NOWHERE, (), (refusal,)))
    return t.Function("gsAPI", _NOWHERE, parameters, ANY, body)


def _guard(command: Command, operands: tuple[t.Expression, ...]) -> t.Block:
    if not command.permission:
        return []
    check = partial(require, command.permission)
    builtin = op.operation(check, effect=Effect.READS, name="permission")
    return [t.Perform(_NOWHERE, (t.Variable("", VOID),), operands, builtin)]


def _call(
    linker: Linker, command: Command, result: t.Variable, operands: tuple[t.Expression, ...]
) -> t.Statement | None:
    """None if the module lacks it, as one pinned by a run from an older release may."""
    if not isinstance(command.body, str):
        return t.Perform(_NOWHERE, (result,), operands, command.body)
    module_name, _, name = command.body.partition(".")
    module = linker.resolver.modules.named(module_name, None)
    if module is None or name not in module.functions:
        return None
    function = linker.function(module.functions[name])
    types = [str(parameter.type) for parameter in function.parameters]
    if function.refs or types not in (["Character", "List"], ["Character", "List<String>"]):
        message = f"As the command {command.name}, {name} must take a Character and a List."
        linker.report.error(function.span, message, "The List holds Strings, and neither is a ref.")
    return t.Call(_NOWHERE, (result,), operands, function)
