"""Checks a script for what GPHUD would refuse or read differently.

It makes one pass over the syntax tree, in source order, because it must also explain scripts that
our checker refuses. A variable has the type of its first declaration. Its value is known only if
nothing else assigns it. The types of List items are not followed.
"""

import re
from collections import Counter
from collections.abc import Sequence

from gsruntime.language.resolve.request import Environment
from gsruntime.language.syntax import nodes as n
from gsruntime.language.syntax.parser import parse
from gsruntime.tools.gphud.expressions import Expressions, order_matters
from gsruntime.tools.gphud.operators import MOST_TURNS, Known
from gsruntime.values.errors import Problem, ScriptError
from gsruntime.values.kinds import ANY, TYPES, List, a_type
from gsruntime.values.source import Source
from gsruntime.values.text import shorten

_ADDED: dict[type, tuple[str, str]] = {
    n.Function: ("functions", "Write the code in place, or as a script that this one calls."),
    n.Record: ("records", "Use a variable for each field, or a List."),
    n.Import: ("modules", "Call the other script by its name."),
    n.Constant: ("constants", "Leave out the word const."),
    n.Ref: ("refs", "Write the variable or item itself at each use."),
    n.ForEach: ("for loops", "Use while, with an index."),
    n.Jump: ("break or continue", "Put a flag in the loop's test."),
}
_TOKENS = re.compile(r'"(?:[^"\\\n]|\\.)*+"|//.*|/\*[\s\S]*?\*/|[\w$]+')
_NEW_KEYWORDS = ("true", "false", "const", "import", "in", "break", "continue")


def differences(
    source: Source, environment: Environment, problems: Sequence[Problem]
) -> tuple[Problem, ...]:
    """Returns what GPHUD would treat differently. `problems` are those that our checker found."""
    errors = (each.span for each in problems if each.kind == "type")
    refused = {span.start for span in errors if span and span.source == source}
    reader = _Statements(source, environment, refused)
    reader.check_words()
    try:
        statements = parse(source, environment.limits)
    except ScriptError:
        statements = []
    reader.check(statements)
    return tuple(sorted(reader.findings, key=lambda found: found.span.start if found.span else 0))


def _name_set_by(node: n.Node) -> str | None:
    if isinstance(node, n.Declare | n.ForEach):
        return node.name.text
    if isinstance(node, n.Assign) and isinstance(node.target, n.Name):
        return node.target.name
    return None


class _Statements(Expressions):
    def __init__(self, source: Source, environment: Environment, refused: set[int]) -> None:
        super().__init__(source, environment, refused)
        self._times_set: Counter[str | None] = Counter()
        self._changed_lists: set[str] = set()
        self._latest: dict[str, object] = {}

    def check_words(self) -> None:
        text, before = self.source.text, ""
        for found in _TOKENS.finditer(text):
            word = n.Word(found[0], *found.span())
            if word.text.startswith("//") and word.end == len(text):
                self.flag(word, "GPHUD refuses a last comment with no line end.", "Add one.")
            elif word.text[0] not in '"/' and not word.text.isascii():
                self.flag(word, "GPHUD refuses this name.", "Keep to ASCII.")
            elif word.text in _NEW_KEYWORDS and before in TYPES:
                message = f"{word.text} is a name in GPHUD, and a keyword in gsruntime."
                self.flag(word, message, "Rename the variable.")
            before = word.text

    def check(self, statements: Sequence[n.Statement]) -> None:
        for node in n.walk(statements):
            self._times_set[_name_set_by(node)] += 1
            if isinstance(node, n.Assign) and isinstance(node.target, n.Index):
                self._changed_lists.add(self.text(node.target.container))
        for statement in statements:
            self._statement(statement)

    def _statement(self, node: n.Node) -> None:
        if type(node) in _ADDED:
            what, hint = _ADDED[type(node)]
            self.flag(node, f"GPHUD has no {what}.", hint)
        match node:
            case n.Declare():
                self._declare(node)
            case n.Assign():
                self._assign(node)
            case n.Return(value=n.Expression() as value):
                self.check_shown(value, self.known(value))
            case n.Expression():
                self.known(node)
            case n.Function():
                outer, self.variables = self.variables, dict(self.variables)
                for each in node.parameters:
                    self.variables[each.name.text] = Known(TYPES.get(each.type.text, ANY))
                self._statement(node.body)
                self.variables = outer
            case _:
                if isinstance(node, n.Loop):
                    self._loop(node)
                for child in sorted(node.children(), key=lambda each: each.start):
                    self._statement(child)

    def _declare(self, node: n.Declare) -> None:
        name, kind = node.name.text, TYPES.get(node.type.text, ANY)
        if node.type.text in ("Map", "Odds"):
            self.flag(node.type, f"GPHUD has no type {node.type.text}.", "Use a List.")
        elif node.type.item:
            self.flag(node.type, "GPHUD's Lists have no item type.", "Write plain List.")
        first = self.variables.get(name, Known(kind)).type
        if ANY not in (first, kind) and first is not kind:
            message = f"In GPHUD {name} keeps the type that it gets first, here {a_type(first)}."
            self.flag(node.name, message, "Use another name.")
        for inner in n.walk([node.value]):
            if isinstance(inner, n.Name) and inner.name == name:
                message = f"GPHUD empties {name} before it works out the new value."
                self.flag(inner, message, f"Declare it earlier, and here write {name}=...")
                break
        self._store(name, node.value, kind)

    def _assign(self, node: n.Assign) -> None:
        target = self.text(node.target)
        if node.symbol:
            amount = node.value.text if isinstance(node.value, n.Literal) else "(...)"
            hint = f"Write {target}={target}{node.symbol}{shorten(amount)}."
            self.flag(node, "GPHUD has only plain =.", hint)
            self.known(node.value)
        elif isinstance(node.target, n.Name):
            name = node.target.name
            self._store(name, node.value, self.variables.get(name, Known()).type)
        else:
            if order_matters([self.known(node.target), self.known(node.value)]):
                message = "GPHUD works out the value before the index."
                self.flag(node, message, "Put the index in a variable first.")
            self._check_sharing(target, node.value)

    def _store(self, name: str, node: n.Expression, kind: type) -> None:
        known = self.converted(node, self.known(node), kind)
        if known.type is List:
            self._check_sharing(name, node)
        is_fixed = self._times_set[name] == 1
        self.variables[name] = Known(*known[:3]) if is_fixed else Known(known.type)
        self.set_at[name], self._latest[name] = self.prompts, known.value

    def _check_sharing(self, target: str, node: n.Expression) -> None:
        node = n.ungrouped(node)
        if isinstance(node, n.Name) and self.variables.get(node.name, Known()).type is List:
            if node.name != target and {target, node.name} & self._changed_lists:
                message = (
                    f"In GPHUD {target} and {node.name} are then one List, and change together."
                )
                self.flag(node, message, f"Write {node.name}+[] for a copy.")

    def _loop(self, node: n.Loop) -> None:
        head = n.Word("", node.start, node.body.start)
        if self.source.text.startswith("for", node.start):
            self.flag(head, "GPHUD has no for loops.", "Use while.")
        elif self._turns(node) > MOST_TURNS:
            message = f"GPHUD stops a run at 20,000 instructions, some {MOST_TURNS:,} turns."
            self.flag(head, message, "Do less in one run.")

    def _turns(self, loop: n.Loop) -> int:
        """Returns the turns of a loop between two fixed numbers with no return, or else 0."""
        inside, test = list(n.walk([loop.body])), loop.test and n.ungrouped(loop.test)
        if not isinstance(test, n.Chain) or any(isinstance(node, n.Return) for node in inside):
            return 0
        direction = {"<": 1, ">": -1}.get(test.symbols[0].text[0], 0)
        for sign, (counter, bound) in ((1, test.operands[:2]), (-1, test.operands[1::-1])):
            name = self.text(counter)
            steps = [self._step(name, node) for node in inside if _name_set_by(node) == name]
            start, end = self._latest.get(name), self._fixed(bound)
            if type(start) is int and end is not None and len(steps) == 1:
                if steps[0] * sign * direction > 0:
                    return (end - start) // steps[0]
        return 0

    def _step(self, name: str, node: n.Node) -> int:
        """Returns what a statement such as `name = name + 1` adds, or else 0."""
        match node:
            case n.Assign(value=n.Chain(operands=[left, right], symbols=[symbol])):
                if self.text(left) == name and symbol.text in "+-":
                    return (self._fixed(right) or 0) * (1 if symbol.text == "+" else -1)
                if self.text(right) == name and symbol.text == "+":
                    return self._fixed(left) or 0
        return 0

    def _fixed(self, node: n.Expression) -> int | None:
        found = len(self.findings)
        value = self.known(node).value if isinstance(node, n.Name | n.Literal) else None
        del self.findings[found:]
        return value if type(value) is int else None
