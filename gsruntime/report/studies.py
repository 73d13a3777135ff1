"""The reports of the four balance studies."""

from collections.abc import Sequence

from gsruntime import CellChange, Comparison, Matchups, Study, Tuning, Weights
from gsruntime.charts.figures import chance_text, full_number
from gsruntime.charts.studies import findings_of
from gsruntime.report.parts import Entry, Part, Report, Scale, Table, number_text, shade
from gsruntime.values.text import counted, listed

_ENGINES = {"native": " by the native engine", "python": " in Python"}
_SAME_ROLLS = (
    "Differences are measured on the same rolls, so their margins are tighter than those of the "
    "figures themselves. A change is clear only if chance alone is unlikely to explain it, "
    "allowing for how many were compared."
)


def figure_of(study: Study, mean: float, margin: float = 0) -> Entry:
    """A figure as a table shows it. assets/tables.js does the same for a live page."""
    if not study.is_chance:
        return Entry(number_text(mean, margin), mean, _margin(study, margin))
    return Entry(chance_text(mean, margin), mean, _margin(study, margin))


def _margin(study: Study, margin: float) -> str:
    if not margin:
        return ""
    return (
        f"±{max(0.01, 100 * margin):.2f}" if study.is_chance else f"±{number_text(margin, margin)}"
    )


def _change(study: Study, change: float, margin: float) -> Entry:
    size = f"{100 * abs(change):.2f}" if study.is_chance else number_text(abs(change), margin)
    sign = ("+" if change > 0 else "−") if size.strip("0.") else ""
    return Entry(sign + size, change, _margin(study, margin))


def _in_words(study: Study, entry: Entry, unit: str = "") -> str:
    return f"{entry.text} {entry.margin}".strip() + unit * study.is_chance


def _change_heading(study: Study) -> str:
    return "Change, in points" if study.is_chance else "Change"


def _middle(table: Matchups) -> float:
    return 0.5 if table.is_chance else sum(x.mean for x in table.ranking) / len(table.ranking)


def _ranking(table: Matchups, title: str = "Ranking") -> Table:
    middle = _middle(table)
    reach = max(abs(x.mean - middle) + x.margin for x in table.ranking)
    reach = 0.5 if table.is_chance else reach
    scale = Scale([middle - reach, middle + reach])
    rows = [
        [
            Entry(name),
            figure_of(table, mean, margin),
            Entry("", mean, bar=scale.bar(middle, mean, margin)),
        ]
        for name, mean, margin in table.ranking
    ]
    note = f"Each row's mean over the field. Bars start from {figure_of(table, middle).text}."
    return Table(title, [next(iter(table.question.each), ""), "Mean", ""], rows, note)


def in_order(table: Matchups) -> tuple[list[str], Sequence[str]]:
    """The rows, best first, and the columns in the same order if they are the same units."""
    rows = [rank.name for rank in table.ranking]
    return rows, rows if {*rows} == {*table.columns} else table.columns


def _grid(table: Matchups, title: str = "Every matchup") -> list[Table]:
    if len(table.question.each) < 2:
        return []
    middle, (names, columns) = _middle(table), in_order(table)
    means = [cell.mean for cells in table.cells.values() for cell in cells.values()]
    reach = 0.5 if table.is_chance else max(abs(mean - middle) for mean in means)

    def entry(row: str, column: str) -> Entry:
        mean, margin, _ = table.cells[row][column]
        return figure_of(table, mean, margin)._replace(shade=shade(mean - middle, reach))

    down, across = table.question.each
    rows = [[Entry(row), *(entry(row, column) for column in columns)] for row in names]
    note = (
        f"Rows are {down}, and columns are {across}. Blue is above "
        f"{figure_of(table, middle).text}, and orange is below."
    )
    return [Table(title, [down, *columns], rows, note, is_grid=True)]


def _extremes(table: Matchups) -> str:
    first, last = (
        f"{x.name} ({_in_words(table, figure_of(table, x.mean, x.margin))})"
        for x in (table.ranking[0], table.ranking[-1])
    )
    return f"The ranking runs from {first} down to {last}."


def _report(
    study: Study, heading: str, findings: list[str], parts: Sequence[Part], *more: str
) -> Report:
    question, method = study.question, study.method
    facts = [(f"Each {name}", ", ".join(values)) for name, values in question.each.items()]
    facts.append(("Measure", question.of or "the script's result"))
    if question.settings:
        facts.append(("Settings", ", ".join(f"{k}={v}" for k, v in question.settings.items())))
    how = ["Every figure is exact."]
    if method.plays:
        how = [
            f"The script was played {counted(method.plays, 'time')}"
            f"{_ENGINES.get(method.engine, '')}, with the seed {method.seed}.",
            "A figure with ± is an estimate. The true value is within that margin 95 times in 100."
            + " The margin of a chance is in percentage points." * study.is_chance,
            *more,
            *filter(None, [method.engine_note]),
        ]
    if method.interrupted:
        findings = ["The study was stopped early, so its margins are wide.", *findings]
    return Report(heading, question.script, facts, findings, parts, how)


def _matchups(table: Matchups) -> Report:
    findings = [_extremes(table), *findings_of(table, "There are {:,} more like these.")]
    return _report(table, "Who beats whom?", findings, [_ranking(table), *_grid(table)])


def _weights(study: Weights) -> Report:
    scale = Scale([0, *(x.change + side * x.margin for x in study.weights for side in (-1, 1))])
    rows = [
        [
            Entry(x.name),
            Entry(f"{full_number(x.value)} → {full_number(round(x.value + x.step, 12))}", x.value),
            _change(study, x.change, x.margin),
            Entry("", x.change, bar=scale.bar(0, x.change, x.margin, is_faint=not x.is_clear)),
        ]
        for x in study.weights
    ]
    base = figure_of(study, study.base.mean, study.base.margin)
    findings = [f"With nothing changed, the mean is {_in_words(study, base)}."]
    if top := next((x for x in study.weights if x.is_clear), None):
        change = _in_words(study, _change(study, top.change, top.margin), " points")
        findings.append(f"{top.name} matters most: adding {top.step:g} gives {change}.")
    if unclear := [x.name for x in study.weights if not x.is_clear]:
        findings.append(f"There is no clear change from {listed(unclear, 'or')}.")
    note = "What the step adds to the mean over the field. A hollow bar is no clear change."
    table = Table("Weights", ["Number", "Step", _change_heading(study), ""], rows, note)
    return _report(study, "Which stat matters?", findings, [table], _SAME_ROLLS)


def _changes(study: Comparison, title: str, changes: Sequence[CellChange], note: str) -> Table:
    scale = Scale([0, *(x.change + side * x.margin for x in changes for side in (-1, 1))])
    margins = [
        {(row, name): x.margin for row, cells in table.cells.items() for name, x in cells.items()}
        | {(rank.name, ""): rank.margin for rank in table.ranking}
        for table in (study.before, study.after)
    ]
    rows = [
        [
            Entry(_cell_name(study, x)),
            figure_of(study, x.before, margins[0].get((x.row, x.column or ""), 0)),
            figure_of(study, x.after, margins[1].get((x.row, x.column or ""), 0)),
            _change(study, x.change, x.margin),
            Entry("", x.change, bar=scale.bar(0, x.change, x.margin, is_faint=not x.is_clear)),
        ]
        for x in changes
    ]
    return Table(title, ["", "Before", "After", _change_heading(study), ""], rows, note)


def _cell_name(study: Comparison, change: CellChange) -> str:
    has_foe = change.column is not None and len(study.question.each) > 1
    return f"{change.row} against {change.column}" if has_foe else change.row


def _comparison(study: Comparison) -> Report:
    clear = study.clear_changes
    findings = ["The edit made no clear change."]
    note = "Each row's mean over the field. A hollow bar is no clear change."
    parts = [_changes(study, "Overall", study.row_changes, note)]
    if clear:
        change = _in_words(study, _change(study, clear[0].change, clear[0].margin), " points")
        findings = [
            f"The edit clearly changed {len(clear):,} of {counted(len(study.changes), 'cell')}.",
            f"The largest change is to {_cell_name(study, clear[0])}: {change}.",
        ]
    if clear and len(study.question.each) > 1:
        parts.append(_changes(study, "Clear changes", clear, "The other cells show none."))
    parts += [*_grid(study.after, "After the edit"), *_grid(study.before, "Before the edit")]
    report = _report(study, "What did the edit do?", findings, parts, _SAME_ROLLS)
    versions = [("Before", _version(study, study.before)), ("After", _version(study, study.after))]
    return report._replace(question=[*versions, *report.question])


def _version(study: Comparison, table: Matchups) -> str:
    """A version's script, with the settings that only it has."""
    script, shared = table.question.script, study.question.settings
    own = [f"{k}={v}" for k, v in table.question.settings.items() if shared.get(k) != v]
    return f"{script} with {', '.join(own)}" if own else script


def _tuning(study: Tuning) -> Report:
    aim, tolerance = (figure_of(study, x).text for x in (study.aim, study.tolerance))
    verdict = "Every row is" if study.reached else "The aim was not reached: not every row is"
    findings = [f"{verdict} within {tolerance} of {aim}.", _extremes(study.after), *study.notes]
    scale = Scale([0, *(x.after - x.before for x in study.stats)])
    rows = [
        [
            Entry(x.name),
            Entry(full_number(x.before), x.before),
            Entry(full_number(x.after), x.after),
            Entry(f"{full_number(x.low)} to {full_number(x.high)}", x.low),
            Entry("", x.after - x.before, bar=scale.bar(0, x.after - x.before)),
        ]
        for x in study.stats
    ]
    parts = [
        Table("The new numbers", ["Number", "Before", "After", "Allowed", ""], rows),
        _ranking(study.after, "Ranking after tuning"),
        *_grid(study.after, "Every matchup after tuning"),
        _ranking(study.before, "Ranking before tuning"),
    ]
    fresh = "The tuned table was measured on fresh rolls, which the search did not use."
    return _report(study, "What numbers would be fair?", findings, parts, fresh)


def study_report(study: Study) -> Report:
    if isinstance(study, Matchups):
        return _matchups(study)
    if isinstance(study, Weights):
        return _weights(study)
    if isinstance(study, Comparison):
        return _comparison(study)
    assert isinstance(study, Tuning)
    return _tuning(study)
