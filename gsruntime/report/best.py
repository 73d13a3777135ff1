"""A solved game as tables and rules, for the terminal, the studio and the HTML report."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from itertools import groupby
from typing import TYPE_CHECKING, Any, TypeVar

from gsruntime import InputError, ScriptError
from gsruntime.charts.best import (
    play_text,
    value_text,
)
from gsruntime.charts.notes import percent
from gsruntime.report.parts import Chart, Entry, Listing, Part, Patch, Report, Scale, Table, Tick
from gsruntime.values.text import counted, one_line

if TYPE_CHECKING:
    from gsruntime import Best

T = TypeVar("T")

_MOST_COLOURS, _MOST_SQUARES, _MOST_TICKS, _MOST_LISTED = 6, 40_000, 6, 12
_AVERAGE_NOTE = "Each value is for taking that option whatever was rolled before this choice."
_TIES_NOTE = "Tied is the part of the share in which another option is just as good."


def _value(value: Fraction | None) -> Entry:
    return Entry(value_text(value), float(value or 0))


def _share(share: Fraction) -> Entry:
    return Entry(percent(share) if share else "", float(share))


def _first_by(rank: Callable[[T], Any], things: Sequence[T], most: int | None) -> list[T]:
    """The `most` things that rank lowest, in their own order."""
    kept = sorted(range(len(things)), key=lambda at: rank(things[at]))[:most]
    return [things[at] for at in sorted(kept)]


def _comparisons(best: "Best", _: int | None) -> Iterator[Part]:
    values = [("Best play", best.value), ("Default answers", best.by_default)]
    values.append(("Random answers", best.at_random))
    values += [(f"Only {who} at random", value) for who, value in best.one_at_random.items()]
    scale = Scale([0, *(float(value or 0) for _, value in values)])
    rows = [
        [Entry(name), _value(x), Entry("", float(x or 0), bar=scale.bar(0, float(x or 0)))]
        for name, x in values
    ]
    yield Table("What good play is worth", ["", "Mean result", ""], rows)


def _first_choice(best: "Best", most: int | None) -> Iterator[Part]:
    for who in dict.fromkeys(each.to for each in best.first):
        options = [each for each in best.first if each.to == who]
        share = sum((each.chance for each in options), Fraction(0)) or Fraction(1)
        scale = Scale([0, *(float(each.value) for each in options)])
        rows = [
            [
                Entry(x.option),
                _value(x.value),
                _share(x.chance / share),
                Entry("", float(x.value), bar=scale.bar(0, float(x.value), is_faint=not x.chance)),
            ]
            for x in _first_by(lambda x: (-x.chance, abs(x.value - best.value)), options, most)
        ]
        how_often = f" (in the {percent(share)} of games where it comes first)" * (share < 0.9999)
        yield Table(
            f"{who}'s first choice{how_often}",
            ["Option", "Value", "Played", ""],
            rows,
            _AVERAGE_NOTE * best.first_is_average,
            more=len(options) - len(rows),
        )


def _shares(best: "Best", most: int | None) -> Iterator[Part]:
    scale = Scale([0, 1])
    for each in best.shares:
        has_ties = any(each.tied.values())
        rows = [
            [
                Entry(option),
                Entry(percent(share), float(share)),
                *([_share(each.tied[option])] if has_ties else []),
                Entry("", float(share), bar=scale.bar(0, float(share))),
            ]
            for option, share in _first_by(lambda x: -x[1], [*each.options.items()], most)
        ]
        turns = "once" if each.turns == 1 else f"{value_text(each.turns, 3)} times"
        yield Table(
            f"Share of turns for {each.to} at {each.place} (asked {turns} a game)",
            ["Option", "Share", *["Tied"] * has_ties, ""],
            rows,
            _TIES_NOTE * has_ties,
            more=len(each.options) - len(rows),
        )


def _ticks(values: list[float]) -> list[Tick]:
    places = range(0, len(values), -(-len(values) // _MOST_TICKS))
    return [Tick(round(100 * (at + 0.5) / len(values), 2), f"{values[at]:g}") for at in places]


def _choices(best: "Best", _: int | None) -> Iterator[Part]:
    try:
        grid = best.grid()
    except InputError:
        # No choice rests on a number, so there is nothing to draw.
        return
    across, up = (sorted({place[axis] for place in grid.cells}) for axis in (0, 1))
    options = [option for option, _ in Counter(grid.cells.values()).most_common()]
    if len(across) * len(up) > _MOST_SQUARES or not 1 < len(options) <= _MOST_COLOURS:
        return
    width, height, patches = 100 / len(across), 100 / len(up), []
    for row, y in enumerate(reversed(up)):
        at = 0
        for option, run in groupby([grid.cells.get((x, y)) for x in across]):
            length = len([*run])
            if option is not None:
                place = at * width, row * height, length * width, height
                patches.append(Patch(*place, options.index(option)))
            at += length
    yield Chart(
        f"The best choice of {grid.to} at {grid.place}",
        grid.names[0] + (f" (across) and {grid.names[1]} (up)" if grid.names[1] else ""),
        _ticks(across),
        [Tick(100 - at, text) for at, text in _ticks(up)] if grid.names[1] else [],
        patches=patches,
        legend=options,
        note="Where other variables matter too, this is the option that is most often best.",
    )


def _mix_text(chances: dict[str, Fraction]) -> str:
    return ", ".join(f"{x} {percent(p)}" if p < 1 else x for x, p in chances.items())


def _loss_text(loss: Fraction | None) -> str:
    if loss is None:
        return "What this rule loses could not be measured."
    return f"This rule loses {value_text(loss, 3) if loss else 'nothing'} against best play."


def _advice(best: "Best", most: int | None) -> Iterator[Part]:
    for each in best.advice:
        title, names = f"Advice for {each.to} at {each.place}", each.never_best
        more = f" and {len(names) - _MOST_LISTED:,} more" if names[_MOST_LISTED:] else ""
        never = f"\nNever best: {one_line(', '.join(names[:_MOST_LISTED]))}{more}" if names else ""
        if each.rule is not None:
            yield Listing(title, each.rule, _loss_text(each.loss) + never)
        elif each.situations:
            rows = [[Entry(x or "Always"), Entry(_mix_text(mix))] for x, mix in each.situations]
            note = "Those are the commonest situations." * (len(rows) > _MOST_LISTED)
            yield Table(title, ["Situation", "Play"], rows[:most], (note + never).lstrip())
        else:
            yield Listing(title, "Best play never has a choice here.", never.lstrip())


_SECTIONS = {
    "skill": ("the values under other answers", _comparisons),
    "first": ("the first prompt's options", _first_choice),
    "shares": ("the shares of turns", _shares),
    "grid": ("the picture of the choices", _choices),
    "rule": ("the rules", _advice),
}


@contextmanager
def unless_too_big(name: str, warn: Callable[[str], object]) -> Iterator[None]:
    """The members of a `Best` are computed as they are read, and any one may exceed a limit."""
    try:
        yield
    except ScriptError as error:
        warn(f"Left out: {name}. {error.problem.message}")


def best_parts(
    best: "Best", kinds: Sequence[str], warn: Callable[[str], object], most: int | None = None
) -> Iterator[tuple[str, Part]]:
    """The parts of these kinds, each with its kind. A table of options has at most `most` rows."""
    for kind in kinds:
        name, section = _SECTIONS[kind]
        with unless_too_big(name, warn):
            yield from [(kind, part) for part in section(best, most)]


def best_report(best: "Best") -> Report:
    play, value = play_text(best), value_text(best.value, 9)
    findings = [f"{play} has a mean result of {value}."]
    method = [f"The game was solved over {counted(best.states, 'state')} in which someone chooses."]
    bounds = f"The true value is between {float(best.low)} and {float(best.high)}."
    method.append("The value is exact." if best.exact else bounds)
    parts = [part for _, part in best_parts(best, [*_SECTIONS], method.append)]
    with unless_too_big("the warnings", method.append):
        findings += [problem.message for problem in best.warnings]
    return Report("What is the best play?", "", [], findings, parts, method)
