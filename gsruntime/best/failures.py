"""The error for a game in which some play fails, with the answers that lead there."""

import numpy as np
from attrs import evolve

from gsruntime.best.exploring import START, Explorer
from gsruntime.best.games.graph import CHANCE, Graph
from gsruntime.best.games.sides import SIDES
from gsruntime.values.errors import Problem
from gsruntime.values.text import quoted

_MOST_ANSWERS_SHOWN = 12


def failing_play(explorer: Explorer, graph: Graph) -> Problem:
    """The graph may be unfinished, since the search stops at the first failure."""
    assert explorer.first_failure
    edge, problem = explorer.first_failure
    # The search is breadth first, so the first edge into a node comes from an earlier node.
    nodes, first_edges = np.unique(graph.targets, return_index=True)
    path = [edge]
    while (node := _source(graph, path[-1])) != START:
        path.append(int(first_edges[np.searchsorted(nodes, node)]))
    answers, has_rolls = [], False
    for edge in reversed(path):
        node = _source(graph, edge)
        if graph.owners[node] == CHANCE:
            has_rolls |= bool(graph.degrees[node] > 1)
            continue
        menu, pick = explorer.menu_at(node), edge - int(graph.starts[node])
        answers += [
            f"{offer.asked} answers {quoted(offer.options[menu.option(side, pick)])}"
            for side in SIDES
            if (offer := menu.offer(side))
        ]
    if (more := len(answers) - _MOST_ANSWERS_SHOWN) > 1:
        answers[_MOST_ANSWERS_SHOWN - 1 : -1] = [f"{more:,} more answers follow"]
    when = f"when {', then '.join(answers)}" if answers else "before anyone chooses"
    hint = (
        f"This happens {when}{', on some rolls' * has_rolls}. Mend the script, or say with "
        "--never X what a play that fails scores."
    )
    return evolve(problem, hint=f"{problem.hint} {hint}" if problem.hint else hint)


def _source(graph: Graph, edge: int) -> int:
    return int(np.searchsorted(graph.starts, edge, "right")) - 1
