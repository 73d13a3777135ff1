"""The odds of a script as Python objects, and the HTML chart that a notebook shows for them."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from html import escape
from itertools import accumulate
from typing import Any, Literal, NamedTuple

from gsruntime.language.builtins.odds import square_root
from gsruntime.odds.estimate import intervals
from gsruntime.values.convert import show
from gsruntime.values.errors import InputError, Problem
from gsruntime.values.kinds import Odds
from gsruntime.values.plain import to_python
from gsruntime.values.source import Source
from gsruntime.values.text import one_line, shorten


class Outcome(NamedTuple):
    """One result of a script, as a Python value and as GS shows it."""

    value: Any
    text: str
    chance: Fraction


class LineChance(NamedTuple):
    """The chance that a line runs at least once. `parts` has the same for each statement on it.

    The true chance may be higher by up to `unresolved`. If `is_estimate` is true, the chance is a
    share of the plays. `in_odds` is true for a line that only a gsOdds reaches, which has no
    chance.
    """

    source: Source
    line: int
    column: int
    text: str
    chance: Fraction
    unresolved: Fraction
    is_estimate: bool
    in_odds: bool
    parts: tuple["LineChance", ...] = ()

    @property
    def never(self) -> bool:
        """Whether the line is certain never to run."""
        return not (self.chance or self.unresolved or self.is_estimate or self.in_odds)


class UnusedAnswers(NamedTuple):
    """The `answers` that no prompt took, and the unused (name, option) pairs of `always`."""

    answers: tuple[str, ...] = ()
    always: frozenset[tuple[str, str]] = frozenset()

    def has_all(self, name: str, options: Iterable[str]) -> bool:
        """Whether none of these options was taken for that character."""
        return all((name, option) in self.always for option in options)


class LineOdds(NamedTuple):
    """The chance of each line, for one series. Any estimates come from `samples` plays."""

    lines: tuple[LineChance, ...]
    samples: int | None
    label: str = ""
    answers: tuple[str, ...] = ()
    unused: UnusedAnswers = UnusedAnswers()


class Distribution:
    """The odds of one question, for one way of answering the script's prompts.

    The chances of `outcomes`, `errors`, `never_ends` and `unresolved` add up to 1. The mean,
    deviation and quantiles cover only the outcomes, and are None unless those are all numbers.

    - `errors` pairs each `Problem` with its chance.
    - `question` is the expression that was asked about, or None for the script's result.
    - `label` and `answers` say how the prompts were answered. `unused` has the supplied answers
      that no prompt took.
    - `given_chance` is the chance of the `given` condition. If it is 0, there are no outcomes.
    - `method` is "exact", "within" or "estimate". `why` says why the method was changed, or why an
      estimate stopped early. `interrupted` is true if Ctrl-C stopped it.
    - `samples` is the number of plays in an estimate that met the condition.
    - `engine` is "native" or "python" for an estimate. `engine_note` says why Python was used.
    - `triggers` names the triggers that were followed, or that cannot change the answer.
    - `limits` is a warning that real plays would exceed a limit which the estimate ignored.
    """

    outcomes: tuple[Outcome, ...]
    errors: tuple[tuple[Problem, Fraction], ...]
    never_ends: Fraction
    unresolved: Fraction
    samples: int | None
    label: str = ""
    answers: tuple[str, ...] = ()
    unused: UnusedAnswers = UnusedAnswers()
    method: Literal["exact", "within", "estimate"] = "exact"
    why: str | None = None
    question: str | None = None
    given_chance: Fraction | None = None
    interrupted: bool = False
    triggers: str | None = None
    limits: str | None = None
    engine: Literal["native", "python"] | None = None
    engine_note: str | None = None
    _moments: int = 2
    _margin: float | None = None

    def __init__(
        self,
        outcomes: Iterable[Outcome],
        *,
        errors: Iterable[tuple[Problem, Fraction]] = (),
        never_ends: Fraction = Fraction(0),
        unresolved: Fraction = Fraction(0),
        samples: int | None = None,
    ) -> None:
        self.outcomes, self.errors = tuple(outcomes), tuple(errors)
        self.never_ends, self.unresolved, self.samples = never_ends, unresolved, samples
        if samples is not None:
            self.method = "estimate"

    @classmethod
    def of(cls, odds: Odds) -> "Distribution":
        """The distribution of an `Odds` value that a script gave."""
        pairs = zip(odds.outcomes.items, odds.weights, strict=True)
        outcomes = (Outcome(to_python(x), show(x), Fraction(w, odds.total)) for x, w in pairs)
        made = cls(outcomes, unresolved=odds.unresolved)
        made._moments = odds.moments
        return made

    @cached_property
    def is_numeric(self) -> bool:
        return bool(self.outcomes) and all(
            type(each.value) in (int, float) for each in self.outcomes
        )

    @cached_property
    def _weights(self) -> tuple[list[int], int]:
        """The chances over one denominator, since whole numbers add far quicker than fractions."""
        total = math.lcm(*{each.chance.denominator for each in self.outcomes})
        return [
            each.chance.numerator * (total // each.chance.denominator) for each in self.outcomes
        ], total

    def _sum(self, factors: Iterable[Any]) -> Fraction:
        weights, total = self._weights
        exact = (Fraction(factor) if type(factor) is float else factor for factor in factors)
        return Fraction(
            sum(factor * weight for factor, weight in zip(exact, weights, strict=True)), total
        )

    @cached_property
    def resolved(self) -> Fraction:
        """The chance of any outcome at all."""
        return self._sum(1 for _ in self.outcomes)

    def probability(self, value: object) -> Fraction:
        """The chance of this outcome, as a Fraction."""
        return self._sum(each.value == value for each in self.outcomes)

    def _numbers(self) -> list[Any]:
        if self.outcomes and not self.is_numeric:
            raise InputError("The outcomes are not all numbers.")
        return [each.value for each in self.outcomes]

    def at_least(self, number: float) -> Fraction:
        """The chance of this number or more."""
        return self._sum(value >= number for value in self._numbers())

    def at_most(self, number: float) -> Fraction:
        """The chance of this number or less."""
        return self._sum(value <= number for value in self._numbers())

    @cached_property
    def mean(self) -> Fraction | None:
        """The mean, or None if the unresolved outcomes could change it noticeably.

        That means by more than 1e-9 of its value, or by more than `within` if that was given.
        """
        if not (self.is_numeric and self._moments):
            return None
        return self._sum(self._numbers()) / self.resolved

    @cached_property
    def deviation(self) -> float | None:
        """The standard deviation."""
        if self.mean is None or self._moments < 2:
            return None
        variance = self._sum(
            Fraction(x) ** 2 if type(x) is float else x * x for x in self._numbers()
        )
        return square_root(variance / self.resolved - self.mean**2)

    def quantile(self, share: float | Fraction) -> int | float | None:
        """The least outcome with at least this share of the outcomes at or below it."""
        if not 0 <= share <= 1:
            raise InputError("A quantile is from 0 to 1.")
        if not self.is_numeric:
            return None
        weights = self._weights[0]
        # Through its text, so that 0.1 means a tenth.
        wanted = math.ceil(Fraction(str(share)) * sum(weights))
        value: int | float = self.outcomes[bisect_left(list(accumulate(weights)), wanted)].value
        return value

    @property
    def margin(self) -> float | None:
        """For an estimate: each chance is within this of the truth, 95 times in 100."""
        return (self._margin or 0.98 / math.sqrt(self.samples)) if self.samples else None

    def interval(self, outcome: object) -> tuple[float, float]:
        """The lowest and highest that the chance of an `Outcome`, or of a value, may be.

        For an estimate this is Wilson's 95% interval. Otherwise its width is the unresolved chance.
        """
        chance = outcome.chance if isinstance(outcome, Outcome) else self.probability(outcome)
        if self.samples is None:
            return float(chance), float(chance + self.unresolved)
        return intervals.wilson(round(chance * self.samples), self.samples)

    @cached_property
    def mean_interval(self) -> tuple[float, float] | None:
        """For an estimate with a mean: its 95% interval.

        It is None if a limit cut some plays short, since those may have had the largest results.
        It is also None if every play gave the same number, which says nothing about the others.
        """
        if (
            not (self.samples and self.is_numeric)
            or self.outcomes[0].value == self.outcomes[-1].value
        ):
            return None
        if any(problem.kind == "limit" for problem, _ in self.errors):
            return None
        return intervals.of_mean([(x, round(p * self.samples)) for x, _, p in self.outcomes])

    def _repr_html_(self) -> str:
        """What Jupyter shows."""
        caption = [self.question or "", self.label]
        if self.samples is not None:
            margin = f"each chance is within ±{self.margin or 1:.2%} (95%)"
            caption.insert(0, f"Estimate from {self.samples:,} plays: {margin}. {self.why or ''}")
        if self.mean is not None:
            deviation = "" if self.deviation is None else f", sd {self.deviation:.4g}"
            caption.append(f"mean {float(self.mean):.6g}{deviation}")
        rest = {
            "fails": sum(chance for _, chance in self.errors),
            "never ends": self.never_ends,
            "is unresolved": self.unresolved,
        }
        caption += [f"{100 * float(chance):.4g}% {name}" for name, chance in rest.items() if chance]
        if self.given_chance is not None:
            caption.append(f"given a condition with a chance of {float(self.given_chance):.2%}")
        caption += [self.triggers or "", self.limits or "", self.engine_note or ""]
        rows = [(value, text, float(chance)) for value, text, chance in self.outcomes]
        return html_chart(rows, self.is_numeric, caption)

    def __repr__(self) -> str:
        mean = "" if self.mean is None else f", mean {float(self.mean):.6g}"
        return f"<Distribution {self.label!r}: {len(self.outcomes)} outcomes{mean}>"


_MOST_ROWS = 40


def _grouped(rows: list[tuple[object, str, float]], is_numeric: bool) -> list[tuple[str, float]]:
    """Fits the outcomes into the chart: numbers go in equal bands, and other rare outcomes in one
    row.
    """
    if len(rows) <= _MOST_ROWS:
        return [(text, chance) for _, text, chance in rows]
    if not is_numeric:
        rows = sorted(rows, key=lambda row: -row[2])
        rest = rows[_MOST_ROWS - 1 :]
        others = f"({len(rest):,} others)", math.fsum(chance for *_, chance in rest)
        return [*_grouped(rows[: _MOST_ROWS - 1], False), others]
    numbers = [value for value, *_ in rows if isinstance(value, int | float)]
    width = (numbers[-1] - numbers[0]) / (_MOST_ROWS - 1)
    width = math.ceil(width) if all(type(x) is int for x in numbers) else width
    bands: dict[float, list[tuple[str, float]]] = {}
    for number, (_, text, chance) in zip(numbers, rows, strict=True):
        bands.setdefault((number - numbers[0]) // width, []).append((text, chance))
    return [
        (band[0][0] + (f"..{band[-1][0]}" if band[1:] else ""), math.fsum(c for _, c in band))
        for band in bands.values()
    ]


def _text(text: str, most: int) -> str:
    """Escapes text. Each $ gets its own element, or a notebook would typeset $...$ as maths."""
    return escape(shorten(one_line(text), most)).replace("$", "<span>$</span>")


def html_chart(
    rows: list[tuple[object, str, float]], is_numeric: bool, caption: Sequence[str]
) -> str:
    """A bar chart as an HTML table. Each row is an outcome's value, text and chance."""
    shown = _grouped(rows, is_numeric)
    peak = max((chance for _, chance in shown), default=0) or 1
    body = "".join(
        f"<tr><th>{_text(text, 60)}</th><td>{100 * chance:.4g}%</td><td>"
        f'<div style="background:#1f77b4;height:1em;width:{20 * chance / peak:.2f}em"></div>'
        "</td></tr>"
        for text, chance in shown
    )
    lines = "<br>".join(_text(line, 300) for line in caption if line)
    return f'<table class="tex2jax_ignore mathjax_ignore"><caption>{lines}</caption>{body}</table>'
