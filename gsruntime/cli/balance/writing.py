"""`gsr balance tune --write`: saves the tuned numbers in a copy of their table."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from gsruntime import InputError, TableCell, Tuning, edit_table
from gsruntime.cli.balance.study import StudyCommand
from gsruntime.values.text import counted, listed, one_line


class TableCopy:
    """Make it before the search, so that a table which cannot be written wastes no time."""

    def __init__(self, study: StudyCommand, vary: Sequence[str], target: Path) -> None:
        self._study, self._vary, self._target = study, vary, target
        self._write({}, dry_run=True)

    def _write(self, values: Mapping[str, float], *, dry_run: bool) -> dict[str, TableCell]:
        """Returns the changed cells. They are found afresh, in case the rows have been moved."""
        stats = self._study.runtime.balance.stats(self._study.script, self._vary)
        tables = {(x.cell.path, x.cell.sheet): x.cell.file for x in stats if x.cell and x.cell.path}
        if not tables:
            raise InputError("--write saves a table, but no number of --vary has a cell in one.")
        if len(tables) > 1:
            names = listed([sheet or name for (_, sheet), name in tables.items()], "and")
            raise InputError(f"--write saves one table, but --vary has numbers in {names}.")
        changed = {
            x.name: x.cell for x in stats if x.cell and values.get(x.name, x.value) != x.value
        }
        changes = {(cell.row, cell.column): values[name] for name, cell in changed.items()}
        [(path, sheet)] = tables
        edit_table(path, changes, sheet=sheet, save_as=self._target, dry_run=dry_run)
        return changed

    def save(self, found: Tuning) -> list[str]:
        """Returns sentences that say what was saved, and what the table does not hold."""
        if found.method.interrupted and self._target.exists():
            return [f"{self._target} is left as it was, since the search did not finish."]
        settings, balance = self._study.options["settings"], self._study.runtime.balance
        # A number that --set changed also shaped the result, so the user must hear of it.
        assumed = set(balance.stats(self._study.script, settings=settings) if settings else ())
        assumed -= set(balance.stats(self._study.script) if settings else ())
        unsaved = {x.name: x.value for x in sorted(assumed) if x.name not in found.values}
        unsaved |= {x.name: x.after for x in found.stats if not x.cell and x.after != x.before}
        changed = self._write(found.values, dry_run=False)
        notes = [f"Wrote {self._target}, with {counted(len(changed), 'cell')} changed."]
        if unsaved:
            rest = listed([f"{name}={value}" for name, value in unsaved.items()], "and")
            notes.append(f"These figures also need {rest}, which you must change yourself.")
        return [one_line(note) for note in notes]
