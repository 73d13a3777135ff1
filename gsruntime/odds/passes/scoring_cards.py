"""Takes the cards that only score out of a loop over a shuffled deck.

Take `for (Card c in gsShuffle(deck)) { if (c.gems > 0) { loot += c.gems; continue; } ... }`. Which
gem cards have turned up makes no difference to the way that the loop goes, but each set of them
would be a state. So they are all replaced by one blank card, and the loop only counts the blanks.
Afterwards, that many of them are chosen at random and scored: each in turn is taken with the chance
`still to take / still to look at`, which makes every set equally likely.
"""

from collections import Counter

from attrs import evolve

from gsruntime.language.builtins import BUILTINS
from gsruntime.language.builtins.builtin import Trait
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import (
    assigned_in,
    copied,
    expressions_in,
    has_trait,
    increments,
    loaded,
    read_in,
    statements_in,
)
from gsruntime.odds.dice.rolls import tabulator
from gsruntime.odds.passes.demand import WHOLE
from gsruntime.odds.passes.loops import counters_of, other_reads, regrouped
from gsruntime.values.kinds import ANY, List
from gsruntime.values.source import Span

_BLANK = frozenset[int]()
_IS_BLANK = op.operation(lambda card: int(card is _BLANK), metered=False, fails=False)
(_CHANCE,) = (each for each in BUILTINS.values() if each.name == "gsChance")


def score_cards_last(function: t.Function, reordered: set[Span]) -> None:
    """Rewrites a reduced function in place. Adds the code that runs out of order to `reordered`."""
    body = function.body
    for block in [body, *(inner for each in statements_in(body) for inner in each.blocks)]:
        for shuffle in [each for each in block if has_trait(each, Trait.SHUFFLES)]:
            reads, writes = Counter(read_in(body)), Counter(assigned_in(body))
            start, (deck,) = block.index(shuffle), shuffle.targets
            for at, user in enumerate(block[start + 1 :], start + 1):
                if deck not in loaded(user.operands):
                    continue
                if not (reads[deck] == writes[deck] == 1 and isinstance(user.operands[0], t.Load)):
                    break
                if type(user) is t.Assign and user.targets:
                    (deck,) = user.targets
                elif isinstance(user, t.ForEach) and (parts := _scoring_part(user, reads)):
                    block[at : at + 1] = _rewritten(shuffle, user, *parts)
                    block[start] = t.assign(shuffle.targets[0], shuffle.operands[0])
                    moved = [*parts[0], *parts[2]]
                    values = expressions_in([parts[1], *(x for y in moved for x in y.operands)])
                    reordered.update([x.span for x in moved], [x.span for x in values])


def _scoring_part(
    loop: t.ForEach, reads: Counter[t.Variable]
) -> tuple[t.Block, t.Expression, t.Block] | None:
    """Finds a turn's first assignments, the test for a card that only scores, and its additions."""
    changing, counters = set(assigned_in([loop])) - {*loop.targets}, counters_of(loop)
    for at, statement in enumerate(loop.body):
        if not changing.isdisjoint(loaded(statement.operands)):
            return None
        if type(statement) is t.Assign:
            changing -= {*statement.targets}
            continue
        first, inside = loop.body[:at], Counter(read_in([loop]))
        if any(reads[x] != inside[x] for x in (*loop.targets, *assigned_in(first))):
            return None
        if isinstance(statement, t.If):
            (test,) = statement.operands
            tests = test, t.Logic(int, test.span, (test,), "!")
            for arm, holds in zip(statement.blocks, tests, strict=True):
                ends = arm and isinstance(arm[-1], t.Continue)
                sums = arm[:-1] if ends else arm + loop.body[at + 1 :]
                if sums and all(increments(x) and x.targets[0] in counters for x in sums):
                    if changing.isdisjoint(other_reads(sums)):
                        return first, holds, sums
        break
    return None


def _rewritten(
    shuffle: t.Statement, loop: t.ForEach, first: t.Block, test: t.Expression, sums: t.Block
) -> t.Block:
    span, (card,) = loop.span, loop.targets
    scoring, others, item = t.Variable("", List), t.Variable("", List), t.Variable("", ANY)
    to_take, to_see, is_taken = (t.Variable("", int) for _ in range(3))

    def read(variable: t.Variable) -> t.Expression:
        return t.load(variable, span)

    def added(number: t.Variable, symbol: str) -> t.Statement:
        return t.assign(number, t.Arithmetic(int, span, (read(number), t.literal(1, span)), symbol))

    def appended(cards: t.Variable, value: t.Expression) -> t.Statement:
        one = t.Apply(List, span, (value,), op.LIST_OF)
        return t.assign(cards, t.Apply(List, span, (read(cards), one), op.JOIN))

    def over(cards: t.Expression, *body: t.Statement) -> t.Statement:
        return t.ForEach(span, (item,), (cards,), regrouped(copied([*body]), assigned_in(sums)))

    turned = t.assign(card, read(item))
    setting_aside = [appended(scoring, read(item)), appended(others, t.literal(_BLANK, span))]
    sorting = t.If(span, (), (test,), setting_aside, [appended(others, read(item))])
    is_blank = t.Apply(int, span, (read(item),), _IS_BLANK)
    chance = evolve(_CHANCE, function=tabulator(_CHANCE, WHOLE))
    taking = [turned, *first, *sums, added(to_take, "-")]
    return [
        *(t.assign(each, t.Apply(List, span, (), op.LIST_OF)) for each in (scoring, others)),
        over(loop.operands[0], turned, *first, sorting),
        evolve(shuffle, targets=(deck := t.Variable("", List),), operands=(read(others),)),
        t.assign(to_take, t.literal(0, span)),
        over(read(deck), t.If(span, (), (is_blank,), [added(to_take, "+")], [turned, *loop.body])),
        t.assign(to_see, t.Apply(int, span, (read(scoring),), op.LENGTH)),
        over(
            read(scoring),
            t.Perform(span, (is_taken,), (read(to_take), read(to_see)), chance),
            t.If(span, (), (read(is_taken),), taking, []),
            added(to_see, "-"),
        ),
    ]
