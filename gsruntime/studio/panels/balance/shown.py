"""Turns a study's report into the data that `tables.js` draws, cut to fit a page."""

from typing import Any

from gsruntime import Comparison, Matchups, Study, printable
from gsruntime.charts.figures import Scale
from gsruntime.charts.notes import clipped
from gsruntime.charts.studies import method_text
from gsruntime.report.parts import Entry, Table
from gsruntime.report.studies import study_report

_MOST_ROWS, _MOST_IN_GRID, _LONGEST_FINDING = 200, 40, 300


def shown(study: Study) -> dict[str, Any]:
    report = study_report(study)
    tables = [part for part in report.parts if isinstance(part, Table)]
    if isinstance(study, Matchups):
        tables.sort(key=lambda table: not table.is_grid)
    # Only the first grid of these studies is of the game as it is, whose odds can be asked for.
    grids = [table for table in tables if table.is_grid]
    current = grids[0] if grids and isinstance(study, Matchups | Comparison) else None
    return {
        "findings": [clipped(printable(x), _LONGEST_FINDING) for x in report.findings],
        "tables": [_table(table, table is current) for table in tables],
        "accuracy": _accuracy(study),
        "method": method_text(study).replace("--seed", "the seed"),
    }


def _accuracy(study: Study) -> str:
    if not study.method.plays:
        return "Exact"
    if not isinstance(study, Matchups):
        return "Estimate"
    cells = [cell for row in study.cells.values() for cell in row.values()]
    widest = Scale.of(cells, is_chance=study.is_chance).margin(max(x.margin for x in cells))
    return f"Estimate, cells within {widest}" if widest else "Estimate"


def _table(table: Table, can_click: bool) -> dict[str, Any]:
    most = _MOST_IN_GRID if table.is_grid else _MOST_ROWS
    notes = [table.note, "Click a cell for its odds." * can_click]
    if len(table.rows) > most or len(table.headings) > most + 1:
        part = "rows and columns" if table.is_grid else "rows"
        notes.append(f"Only the first {most} {part} are shown. Share has them all.")
    return {
        "title": table.title,
        "note": " ".join(filter(None, notes)),
        "isGrid": table.is_grid,
        "canClick": can_click,
        "headings": table.headings[: most + 1],
        "rows": [[*map(_entry, row[: most + 1])] for row in table.rows[:most]],
    }


def _entry(entry: Entry) -> dict[str, Any]:
    bar = entry.bar and entry.bar._asdict()
    return {"text": entry.text, "margin": entry.margin, "shade": entry.shade, "bar": bar}
