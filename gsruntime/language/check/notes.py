"""What the checker finds out on its way, kept only when an editor asks for it."""

from collections.abc import Callable, Mapping

from gsruntime.language.ir import tree as t
from gsruntime.language.resolve.resolver import Scope
from gsruntime.language.syntax import nodes as n
from gsruntime.values.source import Source
from gsruntime.values.types import Type

Lower = Callable[[n.Expression], t.Expression]


class Notes:
    """`owners` has the type that each field in an assigned or `ref` place is taken from."""

    def __init__(self) -> None:
        self.types: dict[n.Node, Type] = {}
        self.owners: dict[tuple[Source, n.Word], Type] = {}
        self.scopes: list[tuple[Scope, Mapping[str, t.Variable]]] = []

    def noting(self, lower: Lower) -> Lower:
        def noted(node: n.Expression) -> t.Expression:
            value = lower(node)
            self.types[node] = value.type
            return value

        return noted
