"""Checks expressions against GPHUD, and works out each one's type and any fixed value."""

import math
from collections.abc import Collection, Sequence
from itertools import pairwise

from gsruntime.language.builtins.builtin import Builtin, Effect
from gsruntime.language.resolve.request import Environment
from gsruntime.language.syntax import nodes as n
from gsruntime.tools.gphud.operators import (
    BUILTIN_NAMES,
    COMPARISONS,
    LONGEST_STRING,
    Known,
    Operators,
    fixed,
)
from gsruntime.values.convert import parse_integer
from gsruntime.values.kinds import ANY, Avatar, Character, List, Map, Response
from gsruntime.values.source import Source

_SPELLED = {name.lower(): name for name in BUILTIN_NAMES}
_INSTEAD = {
    **dict.fromkeys(("gsSetKV", "gsAddKV"), "Use gsSetCharacterKVs(who,[key,text])."),
    **dict.fromkeys(("gsInteger", "gsLength"), "Put the value in an Integer variable."),
    **dict.fromkeys(("gsRoll", "gsChance", "gsPick", "gsPool"), "Use gsRand."),
    "gsFloat": "Put the value in a Float variable.",
    "gsContains": "Use gsListFind.",
}
_ONE_AT_A_TIME = "Put each in a variable of its own first."


def order_matters(parts: Sequence[Known]) -> bool:
    touching = [part.effects for part in parts if part.effects & {Effect.READS, Effect.WRITES}]
    reads_a_write = touching[1:] and any(Effect.WRITES in effects for effects in touching)
    return bool(reads_a_write) or sum(part.acts for part in parts) > 1


class Expressions(Operators):
    def __init__(self, source: Source, environment: Environment, refused: Collection[int]) -> None:
        super().__init__(source, environment.limits)
        self.builtins, self.refused = environment.builtins, refused
        given = {**environment.declared, "CALLER": Character, "AVATAR": Avatar}
        self.variables = {name: Known(kind) for name, kind in given.items()}
        # The prompts so far, and how many there had been when each variable was last set.
        self.prompts = 0
        self.set_at: dict[str, int] = {}
        self._tested: set[object] = set()

    def known(self, node: n.Expression) -> Known:
        node = n.ungrouped(node)
        prompts = self.prompts
        parts = [self.known(part) for part in node.children() if isinstance(part, n.Expression)]
        found = self._own(node, parts)
        holds_list = isinstance(node, n.ListOf) and len(parts) > 1
        holds_list = holds_list or (isinstance(node, n.Chain) and parts[0].type is List)
        if holds_list and self.prompts > prompts:
            message = "In GPHUD a prompt breaks a List that is half used."
            self.flag(node, message, "Put the answer in a variable first.")
        return found._replace(
            effects=found.effects.union(*(each.effects for each in parts)),
            may_fail=any(each.may_fail for each in (found, *parts)),
        )

    def _own(self, node: n.Expression, parts: list[Known]) -> Known:
        match node:
            case n.Literal():
                return self._literal(node)
            case n.Name():
                return self._name(node)
            case n.Call():
                return self._call(node, parts)
            case n.Chain():
                return self._chain(node, parts)
            case n.Prefixed():
                return self._prefixed(node, parts[0])
            case n.Index():
                if not isinstance(node.container, n.Name):
                    self.flag(node, "GPHUD takes an item only of a variable.", _ONE_AT_A_TIME)
                return Known(may_fail=True)
            case n.ListOf():
                self._check_last_comma(node, node.items)
                self._check_order(node, parts)
                for item, part in zip(node.items, parts, strict=True):
                    if part.type is List:
                        hint = "Write a stand-in such as 0, and then assign list[i]."
                        self.flag(item, "GPHUD refuses a List inside [ ].", hint)
                return Known(List)
            case n.Member():
                self.flag(node, "GPHUD has no records or modules.", "Use a variable of its own.")
                return Known()
            case n.Template():
                self.flag(node, 'GPHUD has no $"..." text.', "Join the pieces with +.")
                return Known(str)
            case n.Comprehension():
                self.flag(node, "GPHUD has no comprehensions.", "Fill the List in a while loop.")
                return Known(List)
            case n.MapOf():
                self.flag(node, "GPHUD has no Maps.", "Use a List of keys and one of values.")
                return Known(Map)
        self.flag(node, "GPHUD has no ?:.", "Use if and else.")
        return Known()

    def _literal(self, node: n.Literal) -> Known:
        text = node.text
        if node.kind in ("STRING", "TEXT"):
            if "\\" in text:
                message = "GPHUD keeps a backslash as it is, or refuses it."
                self.flag(node, message, "Use gsNewLine() for a line, and ' for a quote.")
            if not text.isascii():
                self.flag(node, "GPHUD garbles or refuses this text.", "Keep to ASCII.")
            if len(text) - 2 > LONGEST_STRING:
                self.flag(node, "GPHUD's Strings stop at 65,535 characters.", "Split it.")
            return fixed(text[1:-1])
        if node.kind == "INTEGER":
            number = parse_integer(text)
            return self.whole(node, 2**63 if number is None else number)
        if node.kind == "FLOAT":
            real = float(text.rstrip("fFdD"))
            return fixed(real) if math.isfinite(real) else Known(float)
        if node.kind == "DICE":
            sides = text.lower().partition("d")[2][:20]
            self.flag(node, "GPHUD has no dice.", f"Write gsRand(1,{sides}) for each die.")
            return Known(int, effects=frozenset([Effect.ROLLS]))
        self.flag(node, f"In GPHUD {text} is an ordinary name.", f"Write {int(text == 'true')}.")
        return Known(int)

    def _name(self, node: n.Name) -> Known:
        if node.name == "WORLD":
            self.flag(node, "GPHUD has no WORLD.", "Keep the key on a character.")
        elif node.name == "ARGS" and node.name not in self.variables:
            self.flag(node, "GPHUD has no ARGS.", "Ask with gsGetText.")
        elif node.start in self.refused and node.name not in self.variables:
            self.flag(node, "GPHUD minds an unknown name only if the run gets here.", "Declare it.")
        known = self.variables.get(node.name, Known())
        if known.type is Response and self.set_at.get(node.name, self.prompts) < self.prompts:
            hint = "Copy it to a String or an Integer before the prompt."
            self.flag(node, "GPHUD blanks a Response at a prompt.", hint)
        return known._replace(may_fail=node.name in self._tested)

    def _prefixed(self, node: n.Prefixed, inner: Known) -> Known:
        if node.symbol == "!":
            return Known(int)
        if inner.type is float:
            self.flag(
                node, "GPHUD cannot negate a Float.", f"Write (0.0-{self.text(node.operand)})."
            )
        return fixed(-inner.value) if type(inner.value) in (int, float) else Known(inner.type)

    def _check_last_comma(self, node: n.Node, items: Sequence[n.Node]) -> None:
        if items and self.source.text[items[-1].end : node.end].lstrip().startswith(","):
            self.flag(node, "GPHUD refuses a comma after the last item.", "Remove it.")

    def _check_order(self, node: n.Node, parts: Sequence[Known]) -> None:
        if order_matters(parts):
            self.flag(
                node, "GPHUD rolls, asks and writes these from right to left.", _ONE_AT_A_TIME
            )

    def _call(self, node: n.Call, parts: list[Known]) -> Known:
        name = node.name.text
        self._check_order(node, parts)
        self._check_last_comma(node, node.arguments)
        if node.module or name not in self.builtins:
            if not node.module and name.lower() in _SPELLED:
                message = "GPHUD ignores the case of a builtin's name, and gsruntime does not."
                self.flag(node.name, message, f"Write {_SPELLED[name.lower()]}.")
            return Known(effects=frozenset([Effect.WRITES]), may_fail=True)
        builtin = self.builtins[name]
        self._check_builtin(node, builtin, parts)
        self.prompts += builtin.effect is Effect.ASKS
        effect = Effect.WRITES if builtin.results == (Response,) else builtin.effect
        result = builtin.results[0] if len(builtin.results) == 1 else ANY
        return Known(result, effects=frozenset([effect]), may_fail=builtin.fails)

    def _check_builtin(self, node: n.Call, builtin: Builtin, parts: list[Known]) -> None:
        name = builtin.name
        if name not in BUILTIN_NAMES:
            hint = _INSTEAD.get(name, "Write it out with operators and GPHUD's own builtins.")
            self.flag(node.name, f"GPHUD has no {name}.", hint)
            return
        for argument, parameter in zip(node.arguments, builtin.parameters, strict=False):
            if parameter.optional:
                self.flag(argument, f"GPHUD's {name} has no {parameter.name}.", "Leave it out.")
        if name == "gsDefined" and parts:
            self._tested.add(parts[0].value)
        elif name == "gsIsANumber" and parts:
            self.check_number_text(node, parts[0])
        elif name.startswith("gsListFind") and parts and parts[-1].type is float:
            self.flag(node, "GPHUD finds a Float only among Floats.", "Search for an Integer.")

    def _chain(self, node: n.Chain, parts: list[Known]) -> Known:
        if node.symbols[0].text in ("&&", "||"):
            for symbol, operand, part in zip(
                node.symbols, node.operands[1:], parts[1:], strict=True
            ):
                if part.acts or part.may_fail:
                    message = f"GPHUD evaluates this whatever is left of the {symbol.text}."
                    self.flag(operand, message, "Test it in an if of its own.")
            return Known(int)
        self._check_grouping(node, parts)
        left, may_fail = parts[0], False
        for symbol, operand, right in zip(node.symbols, node.operands[1:], parts[1:], strict=True):
            place = n.Word("", node.start, operand.end)
            combine = self.compared if symbol.text in COMPARISONS else self.calculated
            left = combine(place, symbol.text, left, right)
            may_fail |= symbol.text in ("/", "%") and not right.value
        return left._replace(may_fail=may_fail)

    def _check_grouping(self, node: n.Chain, parts: list[Known]) -> None:
        for at, (one, other) in enumerate(pairwise(word.text for word in node.symbols), 1):
            if (one, other) == ("*", "/"):
                factor, divisor = parts[at].value, parts[at + 1].value
                is_last = [word.text for word in node.symbols[at + 1 : at + 2]] != ["/"]
                if (
                    is_last
                    and type(factor) is type(divisor) is int
                    and divisor
                    and not factor % divisor
                ):
                    continue
            elif one not in COMPARISONS or COMPARISONS.index(one) >= COMPARISONS.index(other):
                continue
            first = self.text(n.Word("", node.start, node.operands[at].end))
            hint = f"Write ({first}){other}{self.text(node.operands[at + 1])}."
            self.flag(
                n.Word("", node.start, node.operands[at + 1].end),
                f"GPHUD does the {other} before the {one}.",
                hint if "…" not in hint else f"Put brackets around the {one} and its operands.",
            )
