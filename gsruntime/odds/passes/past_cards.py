"""Blanks the cards that a rising index has passed, so that their order makes no states.

This is for `card = deck[next]; next++;`, and for a loop over a deck. To find where it is safe, a
*shadow* of the code is made without the reads that look only ahead of the index. Wherever the deck
is dead in the shadow, nothing will look behind the index again.
"""

from collections.abc import Collection

from attrs import evolve

from gsruntime.language.builtins.builtin import Trait, keeps_items
from gsruntime.language.ir import operations as op
from gsruntime.language.ir import tree as t
from gsruntime.language.ir.walk import (
    applies,
    constant_increment,
    expressions_in,
    is_load_of,
    statements_in,
)
from gsruntime.odds.passes.flow import Liveness
from gsruntime.values.containers import new_list
from gsruntime.values.kinds import List
from gsruntime.values.limits import Meter


def _forgotten(meter: Meter, deck: List | None, index: int) -> List | None:
    return deck and new_list(meter, [0 if at < index else x for at, x in enumerate(deck.items)])


_FORGOTTEN = op.operation(_forgotten, fails=False, traits=Trait.REARRANGES, typed=keeps_items)


def _rises(statement: t.Statement) -> bool:
    return (constant_increment(statement) or 0) > 0


def forget_past_cards(body: t.Block, decks: Collection[t.Variable], meter: Meter) -> None:
    """Changes the body in place."""
    rising = {x.targets[0] for x in statements_in(body) if _rises(x)}
    values = expressions_in(x for each in statements_in(body) for x in each.operands)
    for deck, index in dict.fromkeys(filter(None, map(_read_ahead, values))):
        if deck in decks and deck.kind is List and index in rising:
            _forget(body, deck, index, meter)


def _read_ahead(value: t.Expression) -> tuple[t.Variable, t.Variable] | None:
    """The List and the index, if the value is like `list[index]` or `list[index + 1]`."""
    match value.operands if isinstance(value, t.Index) else ():
        case t.Load(variable=deck), t.Load(variable=index):
            return deck, index
        case t.Load(variable=deck), t.Arithmetic(
            symbol="+", operands=[t.Load(variable=index), t.Literal(value=int(ahead))]
        ) if ahead >= 0:
            return deck, index
    return None


def _forget(body: t.Block, deck: t.Variable, index: t.Variable, meter: Meter) -> None:
    shadows: dict[t.Statement, t.Statement] = {}

    def behind(value: t.Expression) -> t.Expression:
        is_length = applies(value, op.LENGTH) and is_load_of(value.operands[0], deck)
        if is_length or _read_ahead(value) == (deck, index):
            return t.literal(0, value.span)
        return evolve(value, operands=(*map(behind, value.operands),)) if value.operands else value

    def shadow(statement: t.Statement) -> t.Statement:
        # An index that is set anew may go back to any card.
        goes_back = index in statement.targets and not _rises(statement)
        operands = *map(behind, statement.operands), *[t.load(deck, statement.span)] * goes_back
        blocks = [[*map(shadow, each)] for each in statement.blocks]
        shadows[statement] = evolve(statement, operands=operands).with_blocks(blocks)
        return shadows[statement]

    live, looks_back = Liveness(body, meter), Liveness([*map(shadow, body)], meter)
    for block in [body, *(inner for each in statements_in(body) for inner in each.blocks)]:
        for rise in [each for each in block if _rises(each) and index in each.targets]:
            if deck in live.after[rise] - looks_back.after[shadows[rise]]:
                operands = t.load(deck, rise.span), t.load(index, rise.span)
                forgotten = t.Apply(deck.type, rise.span, operands, _FORGOTTEN)
                block.insert(block.index(rise) + 1, t.assign(deck, forgotten))
