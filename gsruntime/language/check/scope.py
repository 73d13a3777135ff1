"""The type of each variable in a scope."""

from collections.abc import Mapping, Sequence

from gsruntime.language.check.linker import Linker
from gsruntime.language.ir import tree as t
from gsruntime.language.resolve.resolver import Scope
from gsruntime.language.resolve.symbols import span_of
from gsruntime.values.kinds import ANY
from gsruntime.values.types import Type, as_type


class Variables:
    """`untyped` variables take the type of the first value that is assigned to them. If a
    line above has `changed` a part of one, unconverted, its parts can have no type.

    `latest` has the last declared type of each name that has several, which only a name that
    nothing reads may have.
    """

    def __init__(
        self,
        linker: Linker,
        given: Sequence[t.Variable],
        scope: Scope,
        offered: Mapping[str, type] | None = None,
        *,
        may_retype: bool = False,
    ) -> None:
        self.named = {variable.name: variable for variable in given}
        if linker.notes:
            linker.notes.scopes.append((scope, self.named))
        self.untyped: set[t.Variable] = set()
        self.changed: set[t.Variable] = set()
        self.latest: dict[str, Type] = {}
        self.retyped: dict[str, t.Variable] = {}
        read = {name for names in scope.uses for name in names.read}
        declared: dict[str, t.Variable] = {} if may_retype else dict(self.named)
        for names in scope.uses:
            for word, node in names.declared:
                if (name := word.text) not in names.settable:
                    continue
                new = linker.type_of(node, names.module, word.source)
                first = declared.setdefault(name, t.Variable(name, new))
                if name in self.latest or new.kind is ANY or new == first.type:
                    continue
                if name not in read and name not in self.named:
                    self.latest[name], first.type = first.type, as_type(ANY)
                elif first.kind is not ANY:
                    both = f"{first.type.in_words}, so it cannot also be {new.in_words}"
                    hint = "A name has one type. Use another name."
                    linker.report.error(span_of(word.source, node), f"{name} is {both}.", hint)
        for name, variable in declared.items():
            if self.named.setdefault(name, variable).type != variable.type:
                self.retyped[name] = variable
        for names in scope.uses:
            for name in (*names.read, *names.settable):
                if name in self.named:
                    continue
                if offered and name in offered:
                    self.named[name] = t.Variable(name, offered[name])
                elif name in names.settable:
                    self.named[name] = t.Variable(name, ANY)
                    self.untyped.add(self.named[name])
