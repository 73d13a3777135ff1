"""Finds the expression under the cursor whose odds can be shown on hover.

The expression must roll dice. It must not use a variable, read the world or ask a player, because
the editor has no game to take those from.
"""

from collections.abc import Iterator, Sequence

from gsruntime.editor.analysis import CheckedText, is_standard
from gsruntime.editor.diagnostics import reached_from
from gsruntime.editor.results import OddsQuestion
from gsruntime.language.builtins.builtin import Effect
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import statements_in
from gsruntime.language.resolve.symbols import span_of
from gsruntime.language.syntax import nodes as n
from gsruntime.values.kinds import VOID

_NEEDS_A_GAME = {Effect.READS, Effect.WRITES, Effect.ASKS}


def nodes_at(roots: Sequence[n.Node], offset: int) -> list[n.Node]:
    """Returns the nodes around an offset, outermost first. Their ends count as inside."""
    found: list[n.Node] = []
    while around := [node for node in roots if node.start <= offset <= node.end]:
        found.append(max(around, key=lambda node: node.start))
        roots = list(found[-1].children())
    return found


def _is_arithmetic(node: n.Node) -> bool:
    if isinstance(node, n.Chain):
        return node.symbols[0].text in "+-*/%"
    return isinstance(node, n.Group) or (isinstance(node, n.Prefixed) and node.symbol == "-")


def _effects_of(function: t.Function) -> Iterator[Effect]:
    functions, seen = [function], {function}
    for each in functions:
        for statement in statements_in(each.body):
            if isinstance(statement, t.Perform):
                yield statement.builtin.effect
            elif isinstance(statement, t.Call | t.OddsOf) and statement.function not in seen:
                seen.add(statement.function)
                functions.append(statement.function)


def _effects(expression: n.Node, analysis: CheckedText) -> set[Effect] | None:
    """Returns the expression's effects, or None if it needs a variable or a game."""
    effects, linker = set[Effect](), analysis.linker
    nodes = list(n.walk([expression]))
    modules = {x.owner for x in nodes if isinstance(x, n.Member) and x in analysis.meanings}
    for node in nodes:
        symbol = analysis.meanings.get(node)
        if isinstance(node, n.Literal) and node.kind == "DICE":
            effects.add(Effect.ROLLS)
        elif isinstance(node, n.Name | n.Call) and node not in modules:
            if symbol is None or symbol.kind in ("variable", "given", "script", "unknown"):
                return None
            if symbol.kind == "local" and symbol.span:
                if not expression.start <= symbol.span.start < expression.end:
                    return None
            elif symbol.kind == "builtin":
                effects.add(linker.environment.builtins[symbol.name].effect)
            elif symbol.kind == "function":
                function = linker.functions.get(symbol)
                if function is None or function.result.kind is VOID:
                    return None
                effects.update(_effects_of(function))
    return None if effects & _NEEDS_A_GAME else effects


def _chosen(analysis: CheckedText, offset: int) -> n.Node | None:
    """Returns the innermost expression that rolls, together with any arithmetic around it."""
    chosen = None
    for node in reversed(nodes_at(analysis.statements, offset)):
        if not isinstance(node, n.Expression) or (chosen and not _is_arithmetic(node)):
            break
        effects, kind = _effects(node, analysis), analysis.type_of(node)
        if effects is None or (chosen and kind and kind.kind is str):
            break
        if Effect.ROLLS in effects:
            chosen = n.ungrouped(node)
    return chosen


def _names_in(node: n.Node) -> Iterator[str]:
    for each in n.walk([node]):
        if isinstance(each, n.Name):
            yield each.name
        elif isinstance(each, n.Call | n.TypeName):
            yield (each.module or each.name).text


def odds_question(analysis: CheckedText, offset: int) -> OddsQuestion | None:
    """The script has only the definitions that it needs, so a mistake elsewhere does no harm."""
    if (expression := _chosen(analysis, offset)) is None:
        return None
    source = analysis.source
    definitions = [node for node in analysis.statements if isinstance(node, n.DEFINITIONS)]
    needed, names = [expression], set[str]()
    for node in needed:
        new = set(_names_in(node)) - names
        names |= new
        needed += [each for each in definitions if each.name.text in new] if new else ()
    modules: dict[str, str] = {}
    reached = [
        each
        for node in needed
        if isinstance(node, n.Import) and (found := analysis.links.get((node.name.text, source)))
        for each in reached_from(found, analysis)
    ]
    for (name, _), module in analysis.links.items():
        if module and module in reached and not is_standard(module):
            if modules.setdefault(name, module.text) != module.text:
                return None
    for place in filter(None, (problem.span for problem in analysis.errors)):
        is_needed = any(node.start <= place.start < node.end for node in needed)
        if is_needed if place.source == source else place.source in reached:
            return None
    span = span_of(source, expression)
    lines = [span_of(source, node).text for node in definitions if node in needed]
    script = "\n".join([*lines, f"return {span.text};"])
    tables: dict[str, bytes] = {}
    reads_tables = any("gsTable" in line for line in lines)
    for (name, _, reader), table in analysis.tables.items():
        if reader in reached or (reader == source and reads_tables):
            if tables.setdefault(name, table.data) != table.data:
                return None
    return OddsQuestion(span, script, modules, tables)
