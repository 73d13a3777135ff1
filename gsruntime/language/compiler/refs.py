"""Compiles calls that have `ref` parameters, so that what they change is not copied.

The checker lowers `hurt(party[i])` to a call that returns the changed value, and a write of that
value back to `party[i]`. The function also takes and returns a flag and a token for each `ref` (see
ownership.py). A variable passes its own. An item that its variable owns passes the variable's
token, so the function changes it in place, and the sizes above it are corrected afterwards. Any
other item is copied by the function's first write, and the variable owns that copy from then on.

An item is not changed in place by a function that may prompt. A waiting run shows its variables,
and a policy reads them, so they must be as the lowered tree has them.
"""

import ast
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from textwrap import indent

from gsruntime.language.builtins.builtin import Effect
from gsruntime.language.compiler import templates as py
from gsruntime.language.compiler.expressions import is_simple
from gsruntime.language.compiler.ownership import OWN, lent, may_be_container
from gsruntime.language.compiler.unit import Unit
from gsruntime.language.compiler.writes import PathWriter, Step
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import is_load_of, loaded, reads_target, statements_in
from gsruntime.values.kinds import Container
from gsruntime.values.writing import resized

_BEFORE = "T = V\nS = T.size\nD = T.depth\nW = T.owner is K and K"
_AFTER = f"""
if T.size != S or T.depth != D: R(rt, X, (P,), S, D)
if W or not K: K = B
if F:
{indent(OWN, " ")}
 if not K: K = object()
 V.owner = K
"""


def asking_functions(main: t.Function) -> set[t.Function]:
    """The functions that may prompt or wait, by themselves or through a call."""
    reached, callers, asking = [main], defaultdict[t.Function, list[t.Function]](list), []
    for function in reached:
        for each in statements_in(function.body):
            if isinstance(each, t.Perform) and each.builtin.effect is Effect.ASKS:
                asking.append(function)
            elif isinstance(each, t.Call):
                if each.function not in callers and each.function is not main:
                    reached.append(each.function)
                callers[each.function].append(function)
    for function in asking:
        asking += callers.pop(function, ())
    return set(asking)


def _writes_back(call: t.Call, later: t.Block) -> Iterator[tuple[t.Variable, t.Put]]:
    """Each `ref` that is given an item, of a variable that no other `ref` uses, and its write."""
    function = call.function
    given = [call.operands[function.parameters.index(ref)] for ref in function.refs]
    uses = Counter(loaded(given))
    for ref, item, output in zip(function.refs, given, call.targets[1:], strict=False):
        for put in later if issubclass(ref.kind, Container) else ():
            if isinstance(put, t.Put) and is_load_of(put.operands[-1], output):
                is_plain = reads_target(item, put) and all(map(is_simple, put.operands[1:]))
                if is_plain and uses[put.targets[0]] == 1 and item.type == output.type:
                    yield ref, put


class RefWriter(PathWriter):
    def __init__(self, unit: Unit, function_name: str, body: t.Block) -> None:
        super().__init__(unit, function_name, body)
        self._items: dict[t.Call, dict[t.Variable, t.Put]] = {}

    def plan_lending(self, body: t.Block, asking: set[t.Function]) -> None:
        for block in (body, *(x for each in statements_in(body) for x in each.blocks)):
            for at, call in enumerate(block):
                if isinstance(call, t.Call) and call.function not in asking:
                    # Each write may come after a check that it disturbs no other ref.
                    later = block[at + 1 : at + 1 + 2 * min(len(call.function.refs), 4)]
                    self._items[call] = dict(_writes_back(call, later)) if later else {}
                    for put in self._items[call].values():
                        self.track(put.targets[0], below=True)

    def ownership(self, variables: Sequence[t.Variable]) -> list[str]:
        """The names of each variable's flag and token."""
        return [names[each] for each in variables for names in (self.flags, self.tokens)]

    def _path(self, put: t.Put | None) -> list[Step] | None:
        if put is None or not self.unit.room.is_ample:
            return None
        path = put.operands[1:-1]
        return self.steps(put.targets[0].type, path, [*map(self.value, path)])

    def lend(self, call: t.Call, name: str) -> list[ast.stmt]:
        span, line, function = call.span, self.line(call.span), call.function
        operands = dict(zip(function.parameters, call.operands, strict=True))
        outputs = dict(zip(function.refs, call.targets[1:], strict=False))
        refs = [ref for ref in function.refs if may_be_container(ref.kind)]
        arguments, shared = {x: self.value(operands[x]) for x in operands}, dict(operands)
        given: list[ast.expr] = []
        taken, before, after = [*map(self.unit.name, call.targets)], [], []
        for ref, variable in zip(refs, variables := lent(call), strict=True):
            put = self._items.get(call, {}).get(ref)
            if variable:
                taken += self.ownership([variable])
                given += (py.name(each, line) for each in taken[-2:])
                del shared[ref]
            elif put and (steps := self._path(put)):
                own = {hole: self.temporary() for hole in "TSDWFB"}
                holes = self.names(put.targets[0], span) | own
                before += self.lines(_BEFORE, span, V=arguments[ref], **holes)
                holes |= {"P": [each.at for each in steps], "R": self.unit.hold(resized)}
                after += self.lines(_AFTER, span, V=self.unit.name(outputs[ref]), **holes)
                arguments[ref] = py.name(own["T"], line)
                given += [py.name(own["W"], line)] * 2
                taken += own["F"], own["B"]
                del shared[ref]
            else:
                given += [self.constant(0, span)] * 2
                taken += "_", "_"
        targets = [py.name(each, line, store=True) for each in taken]
        return [
            *self.escape(shared.values(), span),
            *before,
            *self.lines("(T,) = F(d, X)", span, F=name, X=[*arguments.values(), *given], T=targets),
            *self.release((each for each in call.targets if each not in variables), span),
            *after,
        ]
