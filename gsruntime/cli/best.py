"""`gsr best`, which solves a game and prints each part of the result as it becomes ready."""

from collections.abc import Callable, Sequence
from functools import partial
from math import ceil, floor
from pathlib import Path
from textwrap import indent
from typing import Any

import click
from rich.cells import cell_len, set_cell_size

from gsruntime import Best, InputError, Problem, ScriptError, Shares, fraction_text
from gsruntime.charts.best import (
    decimal_text,
    exactness_text,
    play_text,
    shares_csv,
    value_text,
)
from gsruntime.charts.pictures import drawing, picture_kind, plot_choices
from gsruntime.cli import INTERRUPTED
from gsruntime.cli.html import HtmlFile, facts, html_option
from gsruntime.cli.options import (
    RunOptions,
    script_named,
    script_options,
)
from gsruntime.cli.output import problem_json, progress_bar, refuse, show, show_json, show_problems
from gsruntime.cli.question_options import (
    check_one_format,
    csv_option,
    of_option,
    side_options,
    split_names,
)
from gsruntime.report.best import best_parts, unless_too_big
from gsruntime.report.parts import Listing, Part, Table
from gsruntime.values.text import one_line

_MOST_ROWS, _WIDEST_COLUMN = 12, 60


def _shares_json(shares: Shares) -> dict[str, object]:
    text = fraction_text if shares.exact else decimal_text
    return shares._asdict() | {
        "turns": text(shares.turns),
        "options": {option: text(share) for option, share in shares.options.items()},
        "tied": {option: text(share) for option, share in shares.tied.items()},
    }


def best_json(best: Best) -> dict[str, object]:
    """Describe a solved game. A part that is too big to compute is null, with a warning."""
    text = fraction_text if best.exact else decimal_text
    warnings: list[Problem] = []

    def part(work: Callable[[], object]) -> object:
        try:
            return work()
        except ScriptError as error:
            warnings.extend(error.problems)
            return None

    part(lambda: warnings.extend(best.warnings))
    never_ends = part(lambda: text(best.never_ends))
    first = part(
        lambda: [
            {"to": x.to, "option": x.option, "value": text(x.value), "chance": text(x.chance)}
            for x in best.first
        ]
    )
    return {
        "value": text(best.value),
        "exact": best.exact,
        "low": text(best.low) if best.exact else decimal_text(best.low, floor),
        "high": text(best.high) if best.exact else decimal_text(best.high, ceil),
        "states": best.states,
        "all_knowing": best.all_knowing,
        "hidden_from": best.hidden_from,
        "never_ends": never_ends,
        "warnings": [problem_json(each) for each in dict.fromkeys(warnings)],
        "first": first,
        "first_is_average": None if first is None else best.first_is_average,
        "shares": [*map(_shares_json, best.shares)],
    }


def _table(rows: Sequence[Sequence[str]]) -> None:
    columns = [[one_line(cell) for cell in column] for column in zip(*rows, strict=True)]
    widths = [min(max(map(cell_len, column)), _WIDEST_COLUMN) for column in columns]
    for row in zip(*columns, strict=True):
        padded = (set_cell_size(x, max(n, cell_len(x))) for x, n in zip(row, widths, strict=True))
        show(f"  {'  '.join(padded)}".rstrip())


def _show_part(kind: str, part: Part) -> None:
    if kind != "skill":
        show("\n" + one_line(part.title.removeprefix("Advice for ")), bold=True)
    if isinstance(part, Listing):
        show(indent(part.text, "  "))
    elif isinstance(part, Table):
        rows: list[Sequence[str]] = [[entry.text for entry in row] for row in part.rows]
        # The value of best play has a line of its own, and situations need no headings.
        _table(rows[1:] if kind == "skill" else rows if kind == "rule" else [part.headings, *rows])
        if part.more:
            show(f"  and {part.more:,} more, which --json lists")
    if part.note:
        show(indent(part.note, "  "), dim=True)


def _show_details(best: Best) -> None:
    warn = partial(show, err=True, fg="yellow")
    for kind, part in best_parts(best, ("skill", "first", "shares", "rule"), warn, _MOST_ROWS):
        _show_part(kind, part)
    with unless_too_big("the warnings", warn):
        show_problems(best.warnings)


@click.command("best")
@script_options
@side_options
@of_option
@click.option(
    "--always", multiple=True, metavar="NAME=A,B", help="How someone on neither side answers."
)
@click.option("--save", metavar="FILE", help="Keep the policy, for --policy of run and odds.")
@click.option("--plot", type=click.Path(path_type=Path), help="Draw the choice, as SVG or PNG.")
@click.option("--over", metavar="X,Y", help="The variables that --plot draws it over.")
@csv_option
@html_option
def command(
    script: str | None,
    code: str | None,
    high: Sequence[str],
    low: Sequence[str],
    hidden: Sequence[str],
    always: Sequence[str],
    assignments: Sequence[str],
    save: str | None,
    plot: Path | None,
    over: str | None,
    html: Path | None,
    as_csv: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """The best way to answer a script's prompts, and the mean result that it gets."""
    if over and not plot:
        raise InputError("--over goes with --plot FILE.")
    check_one_format(as_json, as_csv)
    if hidden and not split_names(hidden):
        raise InputError("--hidden takes the name of a variable.")
    kind, page = picture_kind(plot) if plot else "", HtmlFile(html)
    question = {name: options.pop(name) for name in ("of", "never", "answers", "all_knowing")}
    chosen, run_options = script_named(script, code), RunOptions.from_options(**options)
    if save and isinstance(chosen, Path) and Path(save).resolve() == chosen.resolve():
        raise InputError(f"--save would write over the script, {save}.")
    runtime = run_options.runtime()
    question["max"], question["min"] = (run_options.characters(side) for side in (high, low))
    preferred = run_options.preferred_answers(always)
    for player in (*question["max"], *question["min"]):
        if player.name in preferred:
            raise InputError(f"{player} plays as well as possible, so takes no --always.")
    question |= {"hidden": split_names(hidden), "always": preferred}

    def write_files(best: Best) -> None:
        if save:
            best.policy.save(save)
        if plot:
            with drawing(plot):
                plot_choices(
                    best.grid(*split_names([over or ""])), plot, kind, script or code or ""
                )
        asked = {"Measure": question["of"] or "the script's result", "Settings": assignments}
        asked |= {"Wants it high": high, "Wants it low": low, "Hidden": hidden}
        asked |= {"Answers": [*question["answers"], *always]}
        page.write(best, title=script or code or "", question=facts(asked))

    try:
        given = run_options.checked_inputs(assignments, runtime.source(chosen).text)
        with progress_bar() as progress:
            best = runtime.best(chosen, run_options.caller, progress=progress, **given, **question)
        if as_json:
            # A reader of JSON gets one object, so a file that fails must fail first.
            write_files(best)
            show_json(best_json(best))
            return
        if as_csv:
            write_files(best)
            click.echo(shares_csv(best), nl=False)
            return
        value = f"{play_text(best)}: {value_text(best.value, 9)} ({exactness_text(best)})"
        show(one_line(value), bold=True)
        try:
            write_files(best)
        except InputError:
            # A long solve is not lost to a slip in a file's name.
            _show_details(best)
            raise
        _show_details(best)
    except ScriptError as error:
        refuse(error, as_json)
    except KeyboardInterrupt:
        show("Stopped.", err=True)
        raise SystemExit(INTERRUPTED) from None
