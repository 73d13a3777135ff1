"""Balance studies as lines for a terminal, and as CSV."""

import textwrap
from collections.abc import Iterator, Sequence
from decimal import Decimal

from rich.text import Text

from gsruntime import CellChange, Comparison, Matchups, Mean, Study, Tuning, Weights
from gsruntime.charts.figures import Display, Scale, full_number, shaded
from gsruntime.charts.summary import as_csv
from gsruntime.values.text import counted, listed

_MOST_CHANGES, _MOST_WEIGHTS, _MOST_NOTES = 10, 40, 8
_UNCLEAR = "no clear change"


def study_lines(study: Study, display: Display) -> list[Text]:
    """The study as styled lines. They read just as well without their colours."""
    if isinstance(study, Matchups):
        lines = _matchups(study, display)
    elif isinstance(study, Weights):
        lines = _weights(study, display)
    elif isinstance(study, Comparison):
        lines = _comparison(study, display)
    else:
        assert isinstance(study, Tuning)
        lines = _tuning(study, display)
    return [*lines, Text(), *_sentence(method_text(study), display, "dim")]


def method_text(study: Study) -> str:
    method = study.method
    if not method.plays:
        return f"These figures are exact. {method.engine_note or ''}".rstrip()
    text = f"Estimated from {counted(method.plays, 'play')}, with --seed {method.seed}."
    return f"{text} Each ± is a 95% margin. {method.engine_note or ''}".rstrip()


def _sentence(text: str, display: Display, style: str = "") -> list[Text]:
    lines = textwrap.wrap(display.text(text).plain, display.width, break_on_hyphens=False)
    return [Text(line, style) for line in lines]


def _cells(*tables: Matchups) -> list[Mean]:
    return [cell for table in tables for row in table.cells.values() for cell in row.values()]


def _subject(study: Study) -> str:
    if study.question.of:
        return f"the {'chance' if study.is_chance else 'mean'} of {study.question.of}"
    return "the chance of a true result" if study.is_chance else "the mean result"


def _points(study: Study) -> str:
    return ", in percentage points" if study.is_chance else ""


def _matchups(study: Matchups, display: Display) -> Iterator[Text]:
    scale, settings = Scale.of(_cells(study), is_chance=study.is_chance), list(study.question.each)
    if settings[1:]:
        title = f"{settings[0]} (rows) against {settings[1]} (columns): {_subject(study)}"
        yield from _sentence(title, display, "bold")
        rows = [[Text(), *map(display.name, study.columns)]]
        for row in study.rows:
            cells = (study.cells.get(row, {}).get(column) for column in study.columns)
            rows.append([display.name(row), *(_cell(cell, scale) for cell in cells)])
        yield from display.grid(rows)
        if widest := max((cell.margin for cell in _cells(study)), default=0):
            unit = " points" * study.is_chance
            yield display.text(f"Each cell is within {scale.margin(widest)}{unit}.", "dim")
        yield Text()
    title = "Ranking, by the mean of each row" if settings[1:] else f"Ranking, by {_subject(study)}"
    yield from _sentence(title, display, "bold")
    yield from display.table(
        [
            [
                display.name(name),
                shaded(scale.mean(mean, margin), scale.share(mean)),
                scale.margin(margin),
                display.bar(scale.share(mean)),
            ]
            for name, mean, margin in study.ranking
        ]
    )
    if notes := findings_of(study, "--json lists {:,} more like these."):
        yield Text()
    for note in notes:
        yield from _sentence(note, display)


def _cell(cell: Mean | None, scale: Scale) -> Text:
    if cell is None:
        return Text("?")
    return shaded(scale.mean(cell.mean, cell.margin), scale.share(cell.mean))


def findings_of(study: Matchups, for_the_rest: str) -> list[str]:
    """Sentences on dominated rows and circles. `for_the_rest` formats the count of those left."""
    worse: dict[str, list[str]] = {}
    # A bare number would not say what it is a value of.
    is_numeric = not any(map(str.isalpha, "".join(study.rows)))
    prefix = f"{next(iter(study.question.each))}=" if is_numeric else ""
    for name, by in study.dominated:
        worse.setdefault(prefix + by, []).append(prefix + name)
    verb = "does better" if study.is_chance else "scores higher"
    dominated = [
        f"Against every foe, {by} {verb} than {listed(names, 'and')}."
        for by, names in worse.items()
    ]
    circles = [f"A circle: {' beats '.join([*circle, circle[0]])}." for circle in study.circles]
    notes = []
    for found in (dominated, circles):
        notes += found[:_MOST_NOTES]
        if more := found[_MOST_NOTES:]:
            notes.append(for_the_rest.format(len(more)))
    return notes


def _weights(study: Weights, display: Display) -> Iterator[Text]:
    figures = [study.base, *(Mean(each.change, each.margin) for each in study.weights)]
    scale, base = Scale.of(figures, is_chance=study.is_chance), study.base
    now = f"{scale.mean(base.mean, base.margin)} {scale.margin(base.margin)}".rstrip()
    yield from _sentence(f"With nothing changed, {_subject(study)} is {now}.", display)
    yield from _sentence(f"What raising each number adds{_points(study)}", display, "bold")
    shown = study.weights[:_MOST_WEIGHTS]
    largest = max((abs(each.change) for each in shown if each.is_clear), default=1) or 1
    yield from display.table(
        [
            [
                display.name(each.name),
                f"{full_number(each.value)} to {full_number(round(each.value + each.step, 12))}",
                scale.change(each.change),
                scale.margin(each.margin, each.change),
                display.bar(each.change / largest) if each.is_clear else _UNCLEAR.ljust(18),
            ]
            for each in shown
        ]
    )
    if more := len(study.weights) - len(shown):
        yield Text(f"--csv lists {more:,} more.")
    if not any(each.change for each in shown):
        hint = "No number made a difference. Use --set to put its unit in the game."
        yield from _sentence(hint, display)
    if small := next((x for x in shown if 0 < x.value < 1 and x.step == 1), None):
        hint = f"For steps of 0.01, give a range: --vary '{small.name}=0.00..1.00'"
        yield from _sentence(hint, display)


def _comparison(study: Comparison, display: Display) -> Iterator[Text]:
    scale = Scale.of(_cells(study.before, study.after), is_chance=study.is_chance)
    clear, count = study.clear_changes, len(study.changes)
    has_columns = len(study.question.each) > 1
    rows = study.row_changes if has_columns else study.changes
    if not (clear or any(each.is_clear for each in rows)):
        widest = scale.margin(max((each.margin for each in study.changes), default=0))
        within = f" The widest margin is {widest}{_points(study)}." if widest else ""
        yield from _sentence(
            f"No clear change in {counted(count, 'cell')}.{within}", display, "bold"
        )
    else:
        title = "each row's mean" if has_columns else _subject(study)
        yield from _sentence(f"The change in {title}{_points(study)}", display, "bold")
        yield from _changes(rows, study, scale, display, has_columns=False)
    if clear and has_columns:
        yield Text()
        largest = f" The largest {_MOST_CHANGES}:" * (len(clear) > _MOST_CHANGES)
        title = f"{len(clear):,} of {counted(count, 'cell')} changed clearly.{largest}"
        yield from _sentence(title, display, "bold")
        yield from _changes(clear[:_MOST_CHANGES], study, scale, display, has_columns=True)
    old, new = (
        dict.fromkeys(name for names in table.question.each.values() for name in names)
        for table in (study.before, study.after)
    )
    for when, one, other in ("before", old, new), ("after", new, old):
        if names := [name for name in one if name not in other]:
            yield from _sentence(f"Only {when}, so not compared: {listed(names, 'and')}.", display)


def _changes(
    changes: Sequence[CellChange],
    study: Comparison,
    scale: Scale,
    display: Display,
    *,
    has_columns: bool,
) -> list[Text]:
    def figure(table: Matchups, change: CellChange, mean: float) -> str:
        cells = table.cells.get(change.row, {})
        margins = (x.margin for name, x in cells.items() if change.column in (None, name))
        return scale.mean(mean, max(margins, default=0))

    largest = max((abs(each.change) for each in changes if each.is_clear), default=1) or 1
    rows: list[list[Text | str]] = [["", "", "Before", "After", "Change", "", ""]]
    for each in changes:
        share = each.change / largest if each.is_clear else 0
        bar = "" if has_columns else display.bar(share)
        rows.append(
            [
                display.name(each.row),
                Text("against ") + display.name(each.column or "") if has_columns else "",
                figure(study.before, each, each.before),
                figure(study.after, each, each.after),
                shaded(scale.change(each.change), share),
                scale.margin(each.margin, each.change),
                bar if each.is_clear else _UNCLEAR.ljust(18),
            ]
        )
    return display.table(rows, names=2)


def _tuning(study: Tuning, display: Display) -> Iterator[Text]:
    scale = Scale.of(_cells(study.before, study.after), is_chance=study.is_chance)
    if moved := [stat for stat in study.stats if stat.after != stat.before]:
        yield Text("New numbers", "bold")
        rows: list[list[Text | str]] = [["", "Before", "After"]]
        rows += ([display.name(x.name), full_number(x.before), full_number(x.after)] for x in moved)
        yield from display.table(rows)
    else:
        yield Text("No number was changed.", "bold")
    yield Text()
    yield Text("Ranking" + ", checked on fresh rolls" * bool(study.method.plays), "bold")
    before = {rank.name: scale.mean(rank.mean, rank.margin) for rank in study.before.ranking}
    rows = [
        [display.name(name), before.get(name, "?"), scale.mean(mean, margin), scale.margin(margin)]
        for name, mean, margin in study.ranking
    ]
    yield from display.table([["", "Before", "After", ""], *rows])
    yield Text()
    if study.is_chance:
        aim = f"{100 * study.tolerance:.3g} points of {100 * study.aim:g}%"
    else:
        aim = f"{study.tolerance:.3g} of {study.aim:g}"
    verdict = "Every row is" if study.reached else "Not every row is"
    yield from _sentence(f"{verdict} within {aim}.", display, "bold")
    for note in study.notes:
        yield from _sentence(note, display)


def study_csv(study: Study) -> str:
    """Matchups are a grid of means. The other studies have a row for each figure."""
    rows: list[Sequence[object]]
    if isinstance(study, Matchups):
        rows = [[next(iter(study.question.each), ""), *map(_label, study.columns)]]
        for row in study.rows:
            cells = (study.cells.get(row, {}).get(column) for column in study.columns)
            rows.append([_label(row), *(cell and cell.mean for cell in cells)])
    elif isinstance(study, Weights):
        rows = [["name", "value", "step", "change", "margin", "clear"]]
        rows += (
            [x.name, x.value, x.step, x.change, x.margin, int(x.is_clear)] for x in study.weights
        )
    elif isinstance(study, Comparison):
        rows = [["row", "column", "before", "after", "change", "margin", "clear"]]
        rows += (
            [_label(x.row), _label(x.column or ""), *x[2:6], int(x.is_clear)] for x in study.changes
        )
    else:
        assert isinstance(study, Tuning)
        rows = [["name", "before", "after"], *([x.name, x.before, x.after] for x in study.stats)]
    return as_csv(rows)


def _label(name: str) -> str | Decimal:
    """A value such as -2 is a number, and needs no guard against being run as a formula."""
    is_negative = name.startswith("-") and name.isascii() and name[1:].replace(".", "", 1).isdigit()
    return Decimal(name) if is_negative else name
