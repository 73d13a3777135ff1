"""The solvers against brute force over all policies, on small random games."""

import random
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from flint import fmpq, fmpq_mat

from gsruntime.best.games import floats, simultaneous
from gsruntime.best.games.floats import solve_in_floats
from gsruntime.best.games.graph import BOTH, CHANCE, END, ONE, ZERO, GameNode, Graph
from gsruntime.best.games.hidden import solve_hidden
from gsruntime.best.games.sides import MAX, MIN
from gsruntime.best.games.simultaneous import solve_matrix
from gsruntime.best.games.solver import chance_of_stalling, solve


def free(steps):
    pass


def random_game(rng, owners, size, acyclic=False):
    nodes = [GameNode(CHANCE, [])]
    for at in range(1, size + 1):
        owner = rng.choice(owners)
        count = 4 if owner == BOTH else rng.randint(1, 3)
        weights = [rng.randint(1, 4) for _ in range(count)]
        edges = []
        for weight in weights:
            later = range(at + 1 if acyclic else 1, size + 1)
            target = rng.choice(later) if later and rng.random() < 0.7 else END
            reward = fmpq(rng.randint(-2, 2)) if target == END else ZERO
            edges.append((fmpq(weight, sum(weights)) if owner == CHANCE else ONE, reward, target))
        nodes.append(GameNode(owner, edges, 2 if owner == BOTH else 0))
    return nodes


def score(nodes, mixes, never):
    """GameNode 1's mean score and its chance of never ending, by one dense system."""
    taken = {
        at: [
            (p * w, r, to)
            for w, (p, r, to) in zip(mixes.get(at, [1] * 9), node.edges, strict=False)
            if w
        ]
        for at, node in enumerate(nodes)
    }
    ending = {END}
    for _ in nodes:
        ending |= {at for at, edges in taken.items() if any(to in ending for _, _, to in edges)}
    system, known = fmpq_mat(len(nodes), len(nodes)), fmpq_mat(len(nodes), 2)
    for at, edges in taken.items():
        system[at, at] = 1
        if at not in ending:
            known[at, 0], known[at, 1] = never, 1
            continue
        for chance, reward, target in edges:
            system[at, target] -= chance
            known[at, 0] += chance * reward
    solution = system.solve(known)
    return solution[1, 0], solution[1, 1]


def only(place, count):
    return [int(at == place) for at in range(count)]


def policies(nodes, side):
    mine = {at: node.options(side) for at, node in enumerate(nodes) if node.owner in (side, BOTH)}
    for picks in product(*map(range, mine.values())):
        yield {at: only(pick, count) for (at, count), pick in zip(mine.items(), picks, strict=True)}


def joint(hers, his):
    both = {at: [x * y for x in hers[at] for y in his[at]] for at in hers.keys() & his.keys()}
    return hers | his | both


def policy_of(nodes, strategy, side):
    return {at: strategy.mix(at, x, side) for at, x in enumerate(nodes) if x.owner in (side, BOTH)}


def guarantees(nodes, strategy, never):
    hers, his = policy_of(nodes, strategy, MAX), policy_of(nodes, strategy, MIN)
    return (
        min(score(nodes, joint(hers, reply), never)[0] for reply in policies(nodes, MIN)),
        max(score(nodes, joint(reply, his), never)[0] for reply in policies(nodes, MAX)),
    )


@pytest.mark.parametrize("owners", [(CHANCE, MAX), (CHANCE, MIN), (CHANCE, MAX, MIN), (MAX, MIN)])
def test_games_in_turns_have_the_value_of_the_best_of_all_policies(owners):
    for seed in range(150):
        rng = random.Random(seed)
        nodes, never = random_game(rng, owners, 7), fmpq(rng.randint(-1, 1))
        value = max(
            min(score(nodes, hers | his, never)[0] for his in policies(nodes, MIN))
            for hers in policies(nodes, MAX)
        )
        graph = Graph.of(nodes, 1, never)
        found = solve(graph, free)
        assert found.low == found.high == value, seed
        assert guarantees(nodes, found.strategy, never) == (value, value), seed
        rough, _ = solve_in_floats(graph, free)
        low, high = guarantees(nodes, rough.strategy, never)
        assert rough.low <= low <= high <= rough.high < rough.low + fmpq(1, 10**9), seed


def test_play_ends_if_any_best_policy_does():
    stalled = 0
    for seed in range(400):
        nodes = random_game(random.Random(seed), (CHANCE, MAX, MAX), 6)
        graph = Graph.of(nodes, 1)
        found = solve(graph, free)
        stalls = chance_of_stalling(graph.played(found.strategy).trimmed(), free)
        assert stalls == score(nodes, policy_of(nodes, found.strategy, MAX), ZERO)[1]
        if any(score(nodes, each, ZERO) == (found.low, 0) for each in policies(nodes, MAX)):
            assert stalls == 0, seed
        stalled += stalls > 0
    assert stalled > 20


def test_floats_prove_a_game_with_free_loops_without_fractions(monkeypatch):
    goal, nodes = 300, [GameNode(CHANCE, [])]
    for purse in range(1, goal):
        nodes.append(GameNode(MAX, [(ONE, ZERO, purse), (ONE, ZERO, goal - 1 + purse)]))
    for purse in range(1, goal):
        wins = (fmpq(3, 5), ONE, END) if purse + 1 == goal else (fmpq(3, 5), ZERO, purse + 1)
        nodes.append(GameNode(CHANCE, [wins, (fmpq(2, 5), ZERO, purse - 1)]))
    monkeypatch.delattr(floats, "Component")
    found, _ = solve_in_floats(Graph.of(nodes, 1), free)
    assert (
        found.low < fmpq(1, 3) / (1 - fmpq(2, 3) ** goal) < found.high < found.low + fmpq(1, 10**9)
    )


@pytest.mark.parametrize("most_cells", [900, 0])
def test_neither_mix_of_a_matrix_game_can_be_beaten(monkeypatch, most_cells):
    monkeypatch.setattr(simultaneous, "_MOST_CELLS", most_cells)
    for seed in range(150):
        rng = random.Random(seed)
        height, width = rng.randint(1, 5), rng.randint(1, 5)
        cells = [fmpq(rng.randint(-3, 3)) for _ in range(height * width)]
        found, table = solve_matrix(cells, width, free), fmpq_mat(height, width, cells)
        assert sum(found.rows) == sum(found.columns) == 1 and min(*found.rows, *found.columns) >= 0
        assert min((fmpq_mat([found.rows]) * table).entries()) == found.low == found.high
        assert max((table * fmpq_mat([found.columns]).transpose()).entries()) == found.high


@pytest.mark.parametrize("most_exact", [600, 0])
def test_secret_moves_make_sure_of_their_bounds(monkeypatch, most_exact):
    monkeypatch.setattr(simultaneous, "_MOST_EXACT_EDGES", most_exact)
    for seed in range(40 if most_exact else 8):
        nodes = random_game(random.Random(seed), (CHANCE, BOTH, BOTH, MAX, MIN), 4)
        found = solve(Graph.of(nodes, 1), free)
        low, high = guarantees(nodes, found.strategy, ZERO)
        assert found.low <= low <= high <= found.high, seed
        assert float(found.high - found.low) < 1e-9, seed


def hidden_game(rng):
    """A card for each, three moves that are seen or not, and any score at the end."""
    nodes, knowledge, numbers = [GameNode(CHANCE, []), None], {MAX: {}, MIN: {}}, {}
    turns = [(rng.choice([MAX, MIN]), rng.random() < 0.5) for _ in range(3)]

    def edge(chance, seen, turn):
        if turn == len(turns):
            return chance, fmpq(rng.randint(-4, 4)), END
        (side, is_open), at = turns[turn], len(nodes)
        nodes.append(None)
        knowledge[side][at] = numbers.setdefault((side, turn, seen[side]), len(numbers))
        told = [
            {x: (*seen[x], move if is_open or x == side else "?") for x in seen} for move in "ab"
        ]
        nodes[at] = GameNode(side, [edge(ONE, each, turn + 1) for each in told])
        return chance, ZERO, at

    deals = [{MAX: (hers,), MIN: (his,)} for hers, his in ("12", "21", "22")]
    nodes[1] = GameNode(CHANCE, [edge(fmpq(1, 3), seen, 0) for seen in deals])
    return nodes, knowledge


def test_no_informed_reply_beats_play_with_hidden_facts():
    for seed in range(30):
        nodes, knowledge = hidden_game(random.Random(seed))
        if max(len(set(each.values())) for each in knowledge.values()) > 9:
            continue
        found, _ = solve_hidden(Graph.of(nodes, 1), knowledge, free)
        assert found.low == found.high
        for side in (MAX, MIN):
            own, sets = policy_of(nodes, found.strategy, side), sorted({*knowledge[-side].values()})
            assert len({(knowledge[side][at], str(mix)) for at, mix in own.items()}) == len(
                {*knowledge[side].values()}
            )
            scores = [
                score(
                    nodes,
                    own | {at: only(picks[sets.index(x)], 2) for at, x in knowledge[-side].items()},
                    ZERO,
                )[0]
                for picks in product((0, 1), repeat=len(sets))
            ]
            assert (min if side == MAX else max)(scores) == found.low, seed


def test_random_play_takes_every_option_alike():
    nodes = random_game(random.Random(3), (CHANCE, BOTH, MAX, MIN), 9, acyclic=True)
    graph = Graph.of(nodes, 1)
    evenly = {at: [fmpq(1, len(x.edges))] * len(x.edges) for at, x in enumerate(nodes) if x.owner}
    chain = graph.played(solve(graph, free).strategy, (MAX, MIN)).trimmed()
    assert not np.any(chain.owners)
    assert Fraction(str(solve(chain, free).low)) == Fraction(str(score(nodes, evenly, ZERO)[0]))
