"""The report of `gsr best`: the game's value, the first choice, and the rules of thumb."""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from itertools import groupby

from gsruntime import Best, InputError, ScriptError
from gsruntime.charts.best import (
    AVERAGE_NOTE,
    TIES_NOTE,
    loss_text,
    mix_text,
    play_text,
    turns_text,
    value_text,
)
from gsruntime.charts.notes import percent
from gsruntime.report.parts import Chart, Entry, Listing, Part, Patch, Report, Scale, Table, Tick
from gsruntime.values.text import counted

_MOST_COLOURS, _MOST_SQUARES, _MOST_TICKS = 6, 40_000, 6


def _value(value: Fraction | None) -> Entry:
    return Entry(value_text(value), float(value or 0))


def comparisons(best: Best) -> Iterator[Part]:
    values = [("Best play", best.value), ("Default answers", best.by_default)]
    values.append(("Random answers", best.at_random))
    values += [(f"Only {who} at random", value) for who, value in best.one_at_random.items()]
    scale = Scale([0, *(float(value or 0) for _, value in values)])
    rows = [
        [Entry(name), _value(x), Entry("", float(x or 0), bar=scale.bar(0, float(x or 0)))]
        for name, x in values
    ]
    yield Table("What good play is worth", ["", "Mean result", ""], rows)


def first_choice(best: Best) -> Iterator[Part]:
    for who in dict.fromkeys(each.to for each in best.first):
        options = [each for each in best.first if each.to == who]
        share = sum((each.chance for each in options), Fraction(0)) or Fraction(1)
        scale = Scale([0, *(float(each.value) for each in options)])
        rows = [
            [
                Entry(x.option),
                _value(x.value),
                Entry(percent(x.chance / share) if x.chance else "", float(x.chance)),
                Entry("", float(x.value), bar=scale.bar(0, float(x.value), is_faint=not x.chance)),
            ]
            for x in options
        ]
        note = "A hollow bar is an option that best play does not take."
        if share < 0.9999:
            note += f" This choice comes first in {percent(share)} of games."
        if best.first_is_average:
            note += f" {AVERAGE_NOTE}"
        yield Table(f"{who}'s first choice", ["Option", "Value", "Played", ""], rows, note)


def shares(best: Best) -> Iterator[Part]:
    scale = Scale([0, 1])
    for each in best.shares:
        has_ties = any(each.tied.values())
        columns = [each.options, each.tied] if has_ties else [each.options]
        rows = [
            [
                Entry(option),
                *(Entry(percent(x[option]), float(x[option])) for x in columns),
                Entry("", float(share), bar=scale.bar(0, float(share))),
            ]
            for option, share in each.options.items()
        ]
        yield Table(
            f"Share of turns for {each.to} at {each.place}",
            ["Option", "Share", *["Tied"] * has_ties, ""],
            rows,
            f"This is asked {turns_text(each.turns)}." + f" {TIES_NOTE}" * has_ties,
        )


def _ticks(values: list[float]) -> list[Tick]:
    places = range(0, len(values), -(-len(values) // _MOST_TICKS))
    return [Tick(round(100 * (at + 0.5) / len(values), 2), f"{values[at]:g}") for at in places]


def _choices(best: Best) -> Iterator[Part]:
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


def advice(best: Best) -> Iterator[Part]:
    for each in best.advice:
        title = f"Advice for {each.to} at {each.place}"
        never = f" Never best: {', '.join(each.never_best)}." if each.never_best else ""
        if each.rule is not None:
            yield Listing(title, each.rule, loss_text(each.loss) + never)
        elif each.situations:
            rows = [[Entry(x or "Always"), Entry(mix_text(mix))] for x, mix in each.situations]
            yield Table(title, ["Situation", "Play"], rows, f"The commonest situations.{never}")


def best_report(best: Best) -> Report:
    parts: list[Part] = []
    play, value = play_text(best), value_text(best.value, 9)
    findings = [f"{play} has a mean result of {value}."]
    method = [f"The game was solved over {counted(best.states, 'state')} in which someone chooses."]
    bounds = f"The true value is between {float(best.low)} and {float(best.high)}."
    method.append("The value is exact." if best.exact else bounds)
    sections = {
        "the values under other answers": comparisons,
        "the first prompt's options": first_choice,
        "the shares of turns": shares,
        "the picture of the choices": _choices,
        "the rules": advice,
    }
    for name, section in sections.items():
        try:
            parts += section(best)
        except ScriptError as error:
            method.append(f"Left out: {name}. {error.problem.message}")
    try:
        findings += [problem.message for problem in best.warnings]
    except ScriptError as error:
        method.append(f"Left out: the warnings. {error.problem.message}")
    return Report("What is the best play?", "", [], findings, parts, method)
