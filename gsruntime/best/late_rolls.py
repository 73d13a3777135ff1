"""Moves a roll to the place where the script first reads it.

In `Integer trap = 1d2;` followed by a prompt, nobody can know the trap, so it makes no difference
if the die is rolled after the prompt. The game then has no state that a player could peek at.

A *roll* here is the run of statements that computes one variable, such as `1d6 + bonus`. It is put
off if a prompt can come between it and the variable's next read. In its place, the variables that
it reads are saved, and a flag is set. Each read of the variable first makes the roll if the flag is
set. The original statements stay as well, with their result unused, so that bad arguments still
fail where they did. A roll that could fail on only some outcomes is never put off.

A live run has already made the roll where the script has it. Its replay keeps that result aside
until the first read, so that a policy meets the same states as the solver did.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from attrs import evolve

from gsruntime.best.inlining import Inlined, asks
from gsruntime.language.builtins.builtin import Effect
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import assigned_in, loaded, read_in, statements_in
from gsruntime.odds.passes.failures import may_fail
from gsruntime.odds.passes.flow import Liveness
from gsruntime.values.limits import Meter


class _Roll(NamedTuple):
    """`name` identifies the roll in a policy. `inputs` are the variables that it reads."""

    name: str
    variable: t.Variable
    code: t.Block
    inputs: list[t.Variable]


def _is_roll(statement: t.Statement) -> bool:
    return isinstance(statement, t.Perform) and statement.builtin.effect is Effect.ROLLS


def _can_move(statement: t.Statement, *, is_called: bool = False) -> bool:
    """Whether it only rolls and computes, and can fail only because of a roll's arguments."""
    if any(map(may_fail, statement.operands)):
        return False
    if isinstance(statement, t.Call):
        body = statement.function.body
        return not (is_called or statement.catches) and all(
            (isinstance(x, t.Return) and not any(map(may_fail, x.operands)))
            or (_can_move(x, is_called=True) and not (_is_roll(x) and loaded(x.operands)))
            for x in body
        )
    if isinstance(statement, t.Perform):
        # Dice notation may divide by a die.
        return _is_roll(statement) and all(x.role != "dice" for x in statement.builtin.parameters)
    return type(statement) is t.Assign


def _rolls_in(program: Inlined) -> dict[t.Statement, _Roll]:
    """Finds the rolls that could be put off, each by its last statement."""
    body = program.main.body
    reads, statements = Counter(read_in(body)), list(statements_in(body))
    looped = {x for each in statements if each.blocks for x in each.targets}
    found = {}
    for block in (body, *(inner for each in statements for inner in each.blocks)):
        for end, last in enumerate(block, 1):
            if len(last.targets) != 1 or not last.targets[0].name or not _can_move(last):
                continue
            variable, start, own = last.targets[0], end - 1, Counter(read_in([last]))
            while start and (targets := block[start - 1].targets):
                is_part = all(not x.name and 0 < own[x] == reads[x] for x in targets)
                if not (is_part and _can_move(block[start - 1])):
                    break
                start -= 1
                own.update(read_in([block[start]]))
            code = block[start:end]
            made = set(assigned_in(code[:-1]))
            called = [x for each in code if isinstance(each, t.Call) for x in each.function.body]
            rolls = [each for each in code + called if _is_roll(each)]
            if rolls and made.isdisjoint(read_in(rolls)) and variable not in {*own, *looped}:
                name = f"{program.labels[variable]}:{last.span.start}"
                found[last] = _Roll(name, variable, code, [x for x in own if x not in made])
    return found


def unread_rolls(program: Inlined, meter: Meter) -> list[str]:
    """Returns the names of the rolls that are worth putting off."""
    if not (rolls := _rolls_in(program)):
        return []
    live, found = Liveness(program.main.body, meter), set[str]()
    at_head: dict[t.Statement, set[t.Statement]] = {}

    def walk(block: t.Block, unread: set[t.Statement], jumps: set[t.Statement]) -> set[t.Statement]:
        for statement in block:
            meter.pay(1 + len(unread))
            used = {*loaded(statement.operands), *statement.targets}
            unread = {each for each in unread if rolls[each].variable not in used}
            if statement in rolls:
                unread.add(statement)
            elif asks(statement):
                found.update(
                    rolls[x].name for x in unread if rolls[x].variable in live.after[statement]
                )
            elif isinstance(statement, t.If):
                unread = set().union(*(walk(each, unread, jumps) for each in statement.blocks))
            elif statement.blocks:
                head, size = at_head.setdefault(statement, set()), -1
                head |= unread
                while size < (size := len(head)):
                    entering = {each for each in head if rolls[each].variable not in used}
                    head |= walk([x for each in statement.blocks for x in each], entering, head)
                unread = {each for each in head if rolls[each].variable not in used}
            elif isinstance(statement, t.Break | t.Continue | t.Return):
                jumps |= set() if isinstance(statement, t.Return) else unread
                return set()
        return unread

    walk(program.main.body, set(), set())
    return sorted(found)


def _renamed(value: t.Expression, names: Mapping[t.Variable, t.Variable]) -> t.Expression:
    if isinstance(value, t.Load):
        return evolve(value, variable=names.get(value.variable, value.variable))
    return evolve(value, operands=tuple(_renamed(each, names) for each in value.operands))


def with_late_rolls(
    program: Inlined, names: Collection[str], *, replaying: bool = False
) -> Inlined:
    """Puts off the rolls with these names. If `replaying`, it only keeps their results aside."""
    if not names:
        return program
    labels, span = dict(program.labels), program.main.span
    instead: dict[t.Statement, t.Block] = {}
    # For each variable, the code that makes its waiting roll, and the code that forgets the roll.
    making: dict[t.Variable, t.Block] = {}
    forgetting: dict[t.Variable, t.Block] = {}

    def setting(variable: t.Variable, value: int | None) -> t.Statement:
        return t.assign(variable, t.literal(value, span))

    for last, roll in _rolls_in(program).items():
        if roll.name not in names:
            continue
        flag, aside = t.Variable("", int), t.Variable("", roll.variable.type)
        saved = {each: t.Variable("", each.type) for each in roll.inputs}
        labels |= {x: f"{roll.name}#{at}" for at, x in enumerate([flag, *saved.values()])}
        forget = [setting(flag, 0), *(setting(each, None) for each in saved.values())]
        late = [evolve(x, operands=(*(_renamed(y, saved) for y in x.operands),)) for x in roll.code]
        if replaying:
            late = [t.assign(roll.variable, t.load(aside, span))]
        making.setdefault(roll.variable, []).append(
            t.If(last.span, (), (t.load(flag, span),), late + forget, [])
        )
        forgetting.setdefault(roll.variable, []).extend(forget)
        instead[last] = [
            evolve(last, targets=(aside,)),
            *(t.assign(new, t.load(old, span)) for old, new in saved.items()),
            setting(roll.variable, None),
            setting(flag, 1),
        ]

    def copied(block: t.Block) -> t.Block:
        return [evolve(x).with_blocks([*map(copied, x.blocks)]) for x in block]

    def changed(block: t.Block) -> Iterator[t.Statement]:
        for statement in block:
            read = dict.fromkeys(loaded(statement.operands))
            before = [x for variable in read for x in making.get(variable, ())]
            forget = [x for variable in statement.targets for x in forgetting.get(variable, ())]
            yield from copied(before)
            if statement in instead:
                yield from copied(forget) + instead[statement]
                continue
            blocks = [[*changed(inner)] for inner in statement.blocks]
            if isinstance(statement, t.Loop):
                blocks[1] += copied(before)
            yield statement.with_blocks(blocks)
            yield from copied(forget)

    start = copied([x for each in forgetting.values() for x in each])
    main = evolve(program.main, body=[*start, *changed(program.main.body)])
    return Inlined(main, labels, program.sites)
