"""`gsOdds`, and the builtins that read what it gives."""

from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction

from gsruntime.language.builtins.builtin import BuiltinGroup, Effect, Trait
from gsruntime.language.builtins.language import lowered_by_the_checker
from gsruntime.values.errors import Fault
from gsruntime.values.kinds import NUMBERS, List, Odds, Value
from gsruntime.values.limits import Meter
from gsruntime.values.operators import same

group = BuiltinGroup("Odds")


def fraction_text(chance: Fraction) -> str:
    """A fraction as text, such as `7/20`. `str` would refuse numbers of over 4,300 digits."""
    numerator, denominator = (f"{Decimal(part):f}" for part in chance.as_integer_ratio())
    return numerator if denominator == "1" else f"{numerator}/{denominator}"


def square_root(number: Fraction) -> float:
    # A variance can be too large for a float when its root is not.
    return float((Decimal(number.numerator) / Decimal(number.denominator)).sqrt())


def _weight(meter: Meter, odds: Odds, factors: Iterable[Value]) -> Value:
    meter.pay(2 + odds.size // 2 + (odds.total.bit_length() // 500) ** 2)
    return sum([factor * weight for factor, weight in zip(factors, odds.weights, strict=True)])


def _numbers(meter: Meter, odds: Odds) -> list[int | Fraction]:
    values = odds.outcomes.items
    kinds = set(map(type, values))
    if not kinds.issubset(NUMBERS):
        raise Fault("The outcomes of these Odds are not all numbers.", "gsProbability reads any.")
    if float not in kinds:
        return values
    meter.pay(10 * odds.size)
    return [Fraction(value) for value in values]


def _moment(meter: Meter, odds: Odds, power: int) -> Fraction:
    numbers = _numbers(meter, odds)
    if power > odds.moments:
        figure = "mean" if power == 1 else "standard deviation"
        raise Fault(
            f"The {figure} of these Odds may depend on outcomes that are too rare to work out.",
            "Put a limit on the rolls or the turns that can go on for ever.",
        )
    return Fraction(_weight(meter, odds, (x**power for x in numbers)), sum(odds.weights))


@group("gsOdds", Effect.READS, traits=Trait.TAKES_ODDS)
def odds_of(expression: Value) -> Odds:
    """The exact odds of the expression's value. Working them out changes no keys and sends no
    messages. It is an error if the expression can prompt, fail or never end.
    """
    lowered_by_the_checker()


@group("gsMean")
def mean(meter: Meter, odds: Odds) -> float:
    """The average outcome. It is an error if very rare outcomes were left out (see gsUnresolved)
    and could change the average."""
    return float(_moment(meter, odds, 1))


@group("gsStdDev")
def deviation(meter: Meter, odds: Odds) -> float:
    """The standard deviation."""
    meter.pay(20)
    return square_root(_moment(meter, odds, 2) - _moment(meter, odds, 1) ** 2)


@group("gsProbability", fails=False)
def probability(meter: Meter, odds: Odds, outcome: Value) -> float:
    """The chance of this outcome, from 0 to 1."""
    return float(
        _weight(meter, odds, (same(outcome, each) for each in odds.outcomes.items)) / odds.total
    )


@group("gsAtLeast")
def at_least(meter: Meter, odds: Odds, n: int | float) -> float:
    """The chance that the outcome is `n` or more."""
    return float(_weight(meter, odds, (x >= n for x in _numbers(meter, odds))) / odds.total)


@group("gsAtMost")
def at_most(meter: Meter, odds: Odds, n: int | float) -> float:
    """The chance that the outcome is `n` or less."""
    return float(_weight(meter, odds, (x <= n for x in _numbers(meter, odds))) / odds.total)


@group("gsFraction", fails=False)
def fraction(meter: Meter, odds: Odds, outcome: Value) -> str:
    """The chance of this outcome as a fraction, such as `"7/20"`. It is exact if gsUnresolved is 0,
    and otherwise a lower bound.
    """
    weight = _weight(meter, odds, (same(outcome, each) for each in odds.outcomes.items))
    return meter.new_text(fraction_text(Fraction(weight, odds.total)))


@group("gsOutcomes", fails=False)
def outcomes(odds: Odds) -> List:
    """Every possible outcome, in ascending order."""
    return odds.outcomes


@group("gsUnresolved", fails=False)
def unresolved(meter: Meter, odds: Odds) -> float:
    """The total chance of the outcomes that were left out, as when a die can explode for ever. It
    is usually 0, and at most 1e-12.
    """
    meter.pay_items(odds.size)
    return (odds.total - sum(odds.weights)) / odds.total
