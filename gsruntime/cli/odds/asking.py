"""Asks the runtime for the odds of one script, with each combination of the swept values."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from attrs import evolve, frozen

from gsruntime import Distribution, InputError, Limits, LineOdds, Runtime, ScriptError, Source
from gsruntime.charts.summary import Cell, Swept
from gsruntime.cli.odds.sweeps import MOST_CELLS, Sweeps, first_value
from gsruntime.cli.stage import Stage

# While tuning, an estimate that only steers the search need be no closer than this.
_ROUGH_MARGIN = 0.03


@frozen
class Asker:
    """`options` are those of `Runtime.odds_series`."""

    stage: Stage
    runtime: Runtime
    script: str | Path | Source
    options: Mapping[str, Any]

    def _series(self, assignments: Mapping[str, object], **options: Any) -> list[Distribution]:
        texts = [(name, str(value)) for name, value in assignments.items()]
        given = self.stage.inputs(texts, self.runtime.source(self.script).text)
        options = {**self.options, **options, **given, "confinement": self.stage.confinement}
        return self.runtime.odds_series(self.script, self.stage.caller, **options)

    def lines(self, sweeps: Sweeps, progress: Callable[[float], None]) -> list[LineOdds]:
        most, found = self.stage.limits.series, list[LineOdds]()
        options = {k: x for k, x in self.options.items() if k not in ("of", "given", "workers")}
        for done, swept in enumerate(sweeps):
            if max(sweeps.count, len(found)) > most:
                raise InputError(f"That makes more than {most:,} series. Sweep fewer values.")
            texts = [(name, str(value)) for name, value in {**sweeps.fixed, **swept}.items()]
            series = self.runtime.line_odds(
                self.script,
                self.stage.caller,
                confinement=self.stage.confinement,
                progress=_part_of(progress, done, sweeps.count),
                **options,
                **self.stage.inputs(texts, self.runtime.source(self.script).text),
            )
            values = [f"{name}={value}" for name, value in swept.items()]
            found += (x._replace(label=", ".join(filter(None, [*values, x.label]))) for x in series)
        return found

    def is_a_list(self, name: str, text: str) -> bool:
        """Whether the whole text is refused as a value, where its first part is not."""
        no_work = evolve(self.stage, limits=Limits(analysis_steps=0))
        probe = Asker(no_work, no_work.runtime(), self.script, {})

        def refusal(value: str) -> str | None:
            try:
                probe._series({name: value})
            except InputError as error:
                return str(error)
            except ScriptError:
                pass
            return None

        whole = refusal(text)
        return whole is not None and whole != refusal(first_value(name, text))

    def cells(
        self, fixed: Mapping[str, str], swept: Mapping[str, Swept], **options: Any
    ) -> list[Cell]:
        cells, series = [], self._series({**fixed, **swept}, **options)
        values = [f"{name}={value}" for name, value in swept.items()]
        several = not isinstance(self.options["of"], str | None)
        for each in series:
            name = ", ".join(filter(None, [each.question if several else "", each.label]))
            cells.append(Cell(swept, name, each))
            each.label = ", ".join(filter(None, [*values, name]))
        return cells

    def sweep(
        self, sweeps: Sweeps, progress: Callable[[float], None], *, summary: bool
    ) -> Iterator[Cell]:
        most, count = MOST_CELLS if summary else self.stage.limits.series, sweeps.count
        more = "" if summary else f" --summary takes up to {MOST_CELLS:,}."
        too_many = InputError(
            f"That makes more than {most:,} series. Sweep fewer values, or add --answer TEXT.{more}"
        )
        if count > most:
            raise too_many
        for done, swept in enumerate(sweeps):
            progress(done / count)
            cells = self.cells(sweeps.fixed, swept, progress=_part_of(progress, done, count))
            questions = len({cell.odds.question for cell in cells})
            if len(cells) * count > most * questions:
                raise too_many
            yield from cells
            _stop_if_interrupted(cells)

    @property
    def can_be_rough(self) -> bool:
        return not self.options["sample"] and (self.options["margin"] or 0) < _ROUGH_MARGIN

    def one_mean(
        self,
        fixed: Mapping[str, str],
        name: str,
        progress: Callable[[float], None],
        value: int | float,
        rough: bool,
    ) -> Cell:
        """What `--tune` measures."""
        options = {"margin": _ROUGH_MARGIN} if rough else {}
        cell, *others = cells = self.cells(fixed, {name: value}, progress=progress, **options)
        _stop_if_interrupted(cells)
        if others:
            raise InputError(
                "--tune needs one series. Give one --of, and answer the prompts with --choose, "
                "--answer or --always."
            )
        if cell.odds.outcomes and not cell.odds.is_numeric:
            raise InputError(
                "--tune needs outcomes that are numbers. Give --of a number or a condition."
            )
        return cell


def _stop_if_interrupted(cells: Sequence[Cell]) -> None:
    """An estimate takes Ctrl-C as its own end, but it ends the whole command."""
    if any(cell.odds.interrupted for cell in cells):
        raise KeyboardInterrupt


def _part_of(progress: Callable[[float], None], done: int, count: int) -> Callable[[float], None]:
    return lambda share: progress((done + min(share, 1)) / count)


def preferred_answers(stage: Stage, always: Sequence[tuple[str, str]]) -> dict[str, list[str]]:
    preferred: dict[str, list[str]] = {}
    for name, texts in always:
        preferred.setdefault(stage.world.character(name).name, []).extend(texts.split(","))
    return preferred
