"""Expands `--set` and `--sweep` into combinations, and asks the runtime for the odds of each."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from attrs import define, evolve, field

from gsruntime import Distribution, InputError, Limits, LineOdds, Runtime, ScriptError, Source
from gsruntime.charts.summary import Cell, Swept
from gsruntime.cli.odds.tuning import RANGE_ENDS, TuningRange
from gsruntime.cli.options import RunOptions
from gsruntime.cli.output import show
from gsruntime.values.text import loosely, quoted

MOST_CELLS = 1000

_WHOLE = r"-?[0-9]{1,18}"
_RANGE = re.compile(rf"\s*({_WHOLE})\s*\.\.\s*({_WHOLE})\s*")
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|.', re.DOTALL)


def _range(name: str, text: str) -> range | None:
    """Read `1..5`. A longer range than a sweep allows is cut to one past the limit."""
    if not (ends := _RANGE.fullmatch(text)):
        return None
    if int(ends[1]) > int(ends[2]):
        raise InputError(f"In {name}={text}, the lower bound comes first.")
    return range(int(ends[1]), int(ends[2]) + 1)[: MOST_CELLS + 1]


def _decimals(name: str, text: str) -> list[Swept] | None:
    """0.1..0.5, in steps of the last place written, and cut short as `_range` is."""
    if not RANGE_ENDS.fullmatch(text):
        return None
    span = TuningRange.read(f"{name}={text}")
    return [span.value(at) for at in range(min(span.size, MOST_CELLS + 1))]


def split_list(text: str) -> list[str]:
    """Split text at each comma that is outside brackets and double quotes."""
    parts, depth = [""], 0
    for token in _TOKEN.findall(text):
        depth += (token in ("[", "{")) - (token in ("]", "}"))
        if token == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += token
    return [part.strip() for part in parts]


def _value(text: str) -> Swept:
    """Convert text to a number only if that prints the same, so a String gets the exact text."""
    if re.fullmatch(_WHOLE, text) and str(int(text)) == text:
        return int(text)
    if re.fullmatch(rf"{_WHOLE}\.[0-9]+", text) and str(float(text)) == text:
        return float(text)
    return text


def _listed(name: str, text: str) -> list[Swept]:
    values: dict[Swept, None] = {}
    for part in split_list(text):
        if len(values) <= MOST_CELLS:
            values |= dict.fromkeys(_range(name, part) or _decimals(name, part) or [_value(part)])
    return list(values)


class Sweeps:
    """The fixed and swept settings. `is_a_list` tells whether a `--set` is a sweep."""

    def __init__(
        self,
        assignments: Mapping[str, str],
        lists: Mapping[str, str],
        is_a_list: Callable[[str, str], bool],
    ) -> None:
        self.fixed: dict[str, str] = {}
        self.swept: dict[str, Sequence[Swept]] = {}
        for name, text in assignments.items():
            if name in lists:
                raise InputError(f"{name} is in both --set and --sweep.")
            if values := _range(name, text):
                self.swept[name] = values
            elif (split_list(text)[1:] or RANGE_ENDS.fullmatch(text)) and is_a_list(name, text):
                self.swept[name] = _listed(name, text)
            else:
                self.fixed[name] = text
        self.swept |= {name: _listed(name, text) for name, text in lists.items()}

    @property
    def count(self) -> int:
        return prod(map(len, self.swept.values()))

    def __iter__(self) -> Iterator[dict[str, Swept]]:
        for values in product(*self.swept.values()):
            yield dict(zip(self.swept, values, strict=True))


def first_value(name: str, text: str) -> str:
    return str(_listed(name, text)[0])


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

    def _series(self, assignments: Mapping[str, object], **options: Any) -> list[Distribution]:
        texts = [(name, str(value)) for name, value in assignments.items()]
        given = self.run_options.inputs(texts, self.runtime.source(self.script).text)
        options = {**self.options, **options, **given, "confinement": self.run_options.confinement}
        return self.runtime.odds_series(self.script, self.run_options.caller, **options)

    def lines(self, sweeps: Sweeps, progress: Callable[[float], None]) -> list[LineOdds]:
        most, found = self.run_options.limits.series, list[LineOdds]()
        options = {k: x for k, x in self.options.items() if k not in ("of", "given", "workers")}
        for done, swept in enumerate(sweeps):
            if max(sweeps.count, len(found)) > most:
                raise InputError(f"That makes more than {most:,} series. Sweep fewer values.")
            texts = [(name, str(value)) for name, value in {**sweeps.fixed, **swept}.items()]
            series = self.runtime.line_odds(
                self.script,
                self.run_options.caller,
                confinement=self.run_options.confinement,
                progress=_part_of(progress, done, sweeps.count),
                **options,
                **self.run_options.inputs(texts, self.runtime.source(self.script).text),
            )
            values = [f"{name}={value}" for name, value in swept.items()]
            found += (x._replace(label=", ".join(filter(None, [*values, x.label]))) for x in series)
        return found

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
    ) -> Cell:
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
        return cell


def _stop_if_interrupted(cells: Sequence[Cell]) -> None:
    """Raise KeyboardInterrupt again if an estimate caught it, so that the whole command stops."""
    if any(cell.odds.interrupted for cell in cells):
        raise KeyboardInterrupt


def _part_of(progress: Callable[[float], None], done: int, count: int) -> Callable[[float], None]:
    return lambda share: progress((done + min(share, 1)) / count)


def preferred_answers(
    run_options: RunOptions, always: Sequence[tuple[str, str]]
) -> dict[str, list[str]]:
    preferred: dict[str, list[str]] = {}
    for name, texts in always:
        preferred.setdefault(run_options.world.character(name).name, []).extend(texts.split(","))
    return preferred


def certain_failure(series: Sequence[Distribution]) -> ScriptError | None:
    """The likeliest error, if every play of every series fails."""
    if not series or any(sum(chance for _, chance in each.errors) != 1 for each in series):
        return None
    return ScriptError(max(series[0].errors, key=lambda error: error[1])[0])


def check_answers(asker: Asker, series: Sequence[Distribution | LineOdds]) -> None:
    """Refuses words that no prompt took, and warns of an `--answer` or `--always` that none did.

    A series lists the answers that it used: first the words, then `--answer`, then the others.
    """
    options, used = asker.options, max((len(each.answers) for each in series), default=0)
    words = options["words"]
    if words and asker.runtime.usage(asker.script).reads_args:
        words = ()
    if left := words[used:]:
        hint = " gsr odds takes one script." if left[0].endswith(".gs") else ""
        raise InputError(
            f"No prompt took {quoted(' '.join(left))}, and the script does not read ARGS.{hint}"
        )
    if left := options["answers"][used - len(words) :]:
        show(f"gsr: no prompt was left for --answer {left[0]}", err=True)
    elif options["always"] and used == len(words) + len(options["answers"]):
        show("gsr: no prompt offered an option that --always names", err=True)
    else:
        for flag in _unused_always(
            asker.always_flags, series, len(words) + len(options["answers"])
        ):
            show(f"gsr: no prompt was answered by --always {flag}", err=True)


def _unused_always(
    flags: Sequence[str], series: Sequence[Distribution | LineOdds], skip: int
) -> list[str]:
    """Find the flags none of whose options is among the answers that the series used.

    A flag may also name an option by its number or key, which we cannot recognise here. So nothing
    is reported if an answer is explained neither by a flag's text nor by its series' label.
    """
    named = {flag: {*map(loosely, flag.partition("=")[2].split(","))} for flag in flags}
    explained, used = Counter(x for each in named.values() for x in each), set[str]()
    for each in series:
        answers = Counter(map(loosely, each.answers[skip:]))
        if any(answer not in loosely(each.label) for answer in answers - explained):
            return []
        used.update(answers)
    return [flag for flag in flags if not named[flag] & used]
