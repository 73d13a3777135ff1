"""The names of one scope, found before any is resolved.

Blocks make no scope, and a loop can read a name above the line that assigns it.
"""

from collections.abc import Collection, Sequence

from gsruntime.language.resolve.symbols import ALWAYS_THERE, Module, span_of
from gsruntime.language.syntax import nodes as n
from gsruntime.language.syntax.literals import decode_text
from gsruntime.values.source import Source, Span


class Names:
    """How some statements use names. Dicts stand for sets, to keep the source's order.

    `declared` has the name and the type of each declaration. `tests` are the calls of gsDefined.
    """

    def __init__(
        self,
        module: Module,
        source: Source,
        body: Sequence[n.Node],
        name_tests: Collection[str],
    ) -> None:
        self.module, self._name_tests = module, name_tests
        self.declared: list[tuple[Span, n.TypeName]] = []
        self.settable: dict[str, None] = {}
        self.read: dict[str, None] = {}
        self.bare_calls: list[n.Word] = []
        self.tests: list[n.Call] = []
        self.tests_any_name = False
        unread: set[n.Node] = set()
        # Where each ref loop's item stops being its name's meaning.
        item_until: dict[str, int] = {}
        for node in n.walk(body):
            if isinstance(node, n.Declare) or (isinstance(node, n.ForEach) and not node.by_ref):
                self.declared.append((span_of(source, node.name), node.type))
                self.settable[node.name.text] = None
            elif isinstance(node, n.ForEach):
                item_until[node.name.text] = max(node.end, item_until.get(node.name.text, 0))
            elif isinstance(node, n.Assign) and isinstance(node.target, n.Name):
                if not node.symbol and node.start >= item_until.get(node.target.name, 0):
                    self.settable[node.target.name] = None
                    unread.add(node.target)
            elif isinstance(node, n.Name) and node not in unread:
                self.read[node.name] = None
            elif isinstance(node, n.Member) and module.constant_named(node):
                unread.add(node.owner)
            elif isinstance(node, n.Call) and not node.module:
                self._note_call(node)
        for name in (*module.constants, *ALWAYS_THERE):
            self.settable.pop(name, None)

    def _note_call(self, call: n.Call) -> None:
        if not call.arguments:
            self.bare_calls.append(call.name)
        elif call.name.text in self._name_tests:
            self.tests.append(call)
            tested = call.arguments[0]
            if isinstance(tested, n.Literal) and tested.kind == "STRING":
                self.settable[decode_text(tested.text)[0]] = None
            else:
                self.tests_any_name = True
