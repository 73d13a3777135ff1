"""Asks the runtime for the odds of each combination of `--set` and `--sweep`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import Any

from attrs import define, evolve, field

from gsruntime import (
    Distribution,
    InputError,
    Limits,
    LineOdds,
    LiveGame,
    Runtime,
    ScriptError,
    Source,
)
from gsruntime.balance.search import Trial
from gsruntime.balance.sweeps import MOST_CELLS, Sweeps, first_value
from gsruntime.charts.notes import mean_margin, mean_text
from gsruntime.charts.summary import Cell, Swept
from gsruntime.cli.options import RunOptions, split_assignment
from gsruntime.cli.output import show
from gsruntime.values.text import quoted

# While tuning, an estimate that only steers the search need be no closer than this.
_ROUGH_MARGIN = 0.03
# Once one value's exact odds are out of reach, each further value is tried only this patiently.
_PATIENCE_AFTER_FAILURE = 0.04


@define
class Asker:
    """`options` are those of `Runtime.odds_series`."""

    run_options: RunOptions
    runtime: Runtime
    script: str | Path | Source
    options: Mapping[str, Any]
    # Each `--always` as it was typed, such as "Bram=Heal,Block".
    always_flags: Sequence[str] = ()
    _is_out_of_reach: bool = field(default=False, init=False)

    def _inputs(self, assignments: Mapping[str, object]) -> dict[str, Any]:
        texts = [(name, str(value)) for name, value in assignments.items()]
        given = self.run_options.inputs(texts, self.runtime.source(self.script).text)
        return given | {"confinement": self.run_options.confinement}

    def _series(self, assignments: Mapping[str, object], **options: Any) -> list[Distribution]:
        options = {**self.options, **options, **self._inputs(assignments)}
        return self.runtime.odds_series(self.script, self.run_options.caller, **options)

    def lines(self, sweeps: Sweeps, progress: Callable[[float], None]) -> list[LineOdds]:
        most, found = self.run_options.limits.series, list[LineOdds]()
        options = {k: x for k, x in self.options.items() if k not in ("of", "given", "workers")}
        for done, swept in enumerate(sweeps):
            if max(sweeps.count, len(found)) > most:
                raise InputError(f"That makes more than {most:,} series. Sweep fewer values.")
            series = self.runtime.line_odds(
                self.script,
                self.run_options.caller,
                progress=_part_of(progress, done, sweeps.count),
                **options,
                **self._inputs({**sweeps.fixed, **swept}),
            )
            values = [f"{name}={value}" for name, value in swept.items()]
            found += (x._replace(label=", ".join(filter(None, [*values, x.label]))) for x in series)
        return found

    def live_games(self, fixed: Mapping[str, str], cells: Sequence[Cell]) -> list[LiveGame]:
        """The game of each series, for a live report."""
        if len({(*cell.swept.values(), cell.odds.question) for cell in cells}) < len(cells):
            raise InputError(
                "A live report needs every prompt answered. Add --choose, --answer or --always."
            )
        shared = "given", "words", "answers", "always", "choose", "seed"
        options = {name: self.options[name] for name in shared}
        caller, games = self.run_options.caller, []
        for swept, _, odds in cells:
            given = options | self._inputs({**fixed, **swept})
            games.append(self.runtime.balance.live_game(odds, self.script, caller, **given))
        return games

    def is_a_list(self, name: str, text: str) -> bool:
        """Whether `--set NAME=a,b` is a sweep: `a,b` is refused, but not because of `a`."""
        no_work = evolve(self.run_options, limits=Limits(analysis_steps=0))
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
        """The odds for one value of each swept setting."""
        if self._is_out_of_reach:
            options["patience"] = _PATIENCE_AFTER_FAILURE * self.options["patience"]
        series = self._series({**fixed, **swept}, **options)
        self._is_out_of_reach |= any(each.method == "estimate" for each in series)
        return self.as_cells(swept, series)

    def as_cells(self, swept: Mapping[str, Swept], series: Sequence[Distribution]) -> list[Cell]:
        """Put copies of the series in cells, with labels that tell them apart."""
        cells = []
        values = [f"{name}={value}" for name, value in swept.items()]
        several = not isinstance(self.options["of"], str | None)
        for each in map(copy, series):
            name = ", ".join(filter(None, [each.question if several else "", each.label]))
            cells.append(Cell(swept, name, each))
            each.label = ", ".join(filter(None, [*values, name]))
        return cells

    def sweep(
        self, sweeps: Sweeps, progress: Callable[[float], None], *, summary: bool
    ) -> Iterator[Cell]:
        most, count = MOST_CELLS if summary else self.run_options.limits.series, sweeps.count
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

    def once(self, fixed: Mapping[str, str], **options: Any) -> Iterator[Cell]:
        """As `sweep`, when nothing is swept."""
        yield from (cells := self.cells(fixed, {}, **options))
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
    ) -> Trial[Cell]:
        """Return the odds at one value of the tuned setting."""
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
        return as_trial(cell)


def as_trial(cell: Cell) -> Trial[Cell]:
    """What the search for a value needs to know of one value's odds."""
    odds = cell.odds
    failing = float(sum(chance for _, chance in odds.errors))
    # Odds that leave a little unresolved are also rounded.
    rounding = 1e-8 * abs(float(odds.mean or 0)) * bool(odds.unresolved)
    return Trial(
        cell,
        mean=None if odds.mean is None else float(odds.mean),
        margin=mean_margin(odds) + rounding,
        is_estimate=bool(odds.samples),
        text=mean_text(odds),
        failing=failing,
        without_result=failing + float(odds.never_ends + odds.unresolved),
        failure=f"With {odds.label}: {odds.errors[0][0].summary}" if odds.errors else "",
    )


def _stop_if_interrupted(cells: Sequence[Cell]) -> None:
    """Raise KeyboardInterrupt again if an estimate caught it, so that the whole command stops."""
    if any(cell.odds.interrupted for cell in cells):
        raise KeyboardInterrupt


def _part_of(progress: Callable[[float], None], done: int, count: int) -> Callable[[float], None]:
    return lambda share: progress((done + min(share, 1)) / count)


def certain_failure(series: Sequence[Distribution]) -> ScriptError | None:
    """The likeliest error, if every play of every series fails."""
    if not series or any(sum(chance for _, chance in each.errors) != 1 for each in series):
        return None
    return ScriptError(max(series[0].errors, key=lambda error: error[1])[0])


def check_answers(asker: Asker, series: Sequence[Distribution | LineOdds]) -> None:
    """Refuses words that no prompt took, and warns of an `--answer` or `--always` that none did."""
    options, used = asker.options, max((len(each.answers) for each in series), default=0)
    words = options["words"]
    if words and asker.runtime.usage(asker.script).reads_args:
        words = ()
    # A series lists the words that it used before its other answers.
    if left := words[used:]:
        hint = " gsr odds takes one script." if left[0].endswith(".gs") else ""
        raise InputError(
            f"No prompt took {quoted(' '.join(left))}, and the script does not read ARGS.{hint}"
        )
    unused = [each.unused for each in series]
    if left := min((each.answers for each in unused), key=len, default=()):
        show(f"gsr: no prompt was left for --answer {left[0]}", err=True)
    for flag in asker.always_flags:
        typed, texts = split_assignment(flag, "--always")
        name = asker.run_options.world.character(typed).name
        if all(each.has_all(name, texts.split(",")) for each in unused):
            show(f"gsr: no prompt was answered by --always {flag}", err=True)
