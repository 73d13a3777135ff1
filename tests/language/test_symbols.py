"""The index from places in a script to what their names mean."""

from gsruntime import Limits, Source
from gsruntime.language.builtins import BUILTINS
from gsruntime.language.check.program import Checker
from gsruntime.language.resolve.request import Environment, Request
from gsruntime.language.resolve.resolver import Resolver

RULES = Source("const Integer AC = 12;\nInteger hit(Integer n) { return n >= AC; }", "rules.gs")
MAIN = Source("import rules;\nInteger n = rules.AC;\nn += rules.hit(n);\nreturn gsAbs(n);")


def meaning(source, text):
    resolver = Resolver(Environment(Limits(), BUILTINS, {}, {}), lambda name, _: RULES)
    Checker(Request(MAIN), resolver).check()
    (symbol,) = resolver.index.at(source, source.text.index(text))
    assert all(use.text == symbol.name for use in symbol.uses)
    uses = sorted((use.source.name, use.line) for use in symbol.uses)
    return symbol.kind, symbol.span and (symbol.span.source.name, symbol.span.line), uses


def test_a_constant_is_found_across_modules():
    assert meaning(MAIN, "AC") == ("constant", ("rules.gs", 1), [("<script>", 2), ("rules.gs", 2)])


def test_each_scope_has_its_own_variable():
    lines = [("<script>", line) for line in (2, 3, 3, 4)]
    assert meaning(MAIN, "n +=") == ("variable", ("<script>", 2), lines)
    assert meaning(RULES, "n >=") == ("variable", ("rules.gs", 2), [("rules.gs", 2)])


def test_functions_modules_and_builtins():
    assert meaning(MAIN, "hit") == ("function", ("rules.gs", 2), [("<script>", 3)])
    assert meaning(MAIN, "rules.hit")[:2] == ("module", ("<script>", 1))
    assert meaning(MAIN, "gsAbs") == ("builtin", None, [("<script>", 4)])
