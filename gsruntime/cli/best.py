"""`gsr best`, which solves a game and prints each part of the result as it becomes ready."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from math import ceil, floor
from pathlib import Path
from typing import Any

import click
from rich.cells import cell_len, set_cell_size

from gsruntime import Advice, Best, InputError, Problem, ScriptError, Shares, fraction_text
from gsruntime.charts.best import (
    AVERAGE_NOTE,
    TIES_NOTE,
    decimal_text,
    exactness_text,
    loss_text,
    mix_text,
    play_text,
    shares_csv,
    turns_text,
    value_text,
)
from gsruntime.charts.notes import percent
from gsruntime.charts.pictures import drawing, picture_kind, plot_choices
from gsruntime.cli import INTERRUPTED
from gsruntime.cli.html import HtmlFile, facts, html_option
from gsruntime.cli.odds.asking import preferred_answers
from gsruntime.cli.options import (
    RunOptions,
    script_named,
    script_options,
    split_assignment,
    split_assignments,
)
from gsruntime.cli.output import problem_json, progress_bar, refuse, show, show_json, show_problems
from gsruntime.cli.question_options import csv_option, of_option, side_options, split_names
from gsruntime.values.text import one_line

_MOST_OPTIONS, _MOST_SITUATIONS, _WIDEST_COLUMN = 12, 12, 60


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


def _heading(text: str) -> None:
    show(f"\n{one_line(text)}", bold=True)


def show_value(best: Best) -> None:
    show(
        one_line(f"{play_text(best)}: {value_text(best.value, 9)} ({exactness_text(best)})"),
        bold=True,
    )


def _comparisons(best: Best) -> None:
    rows = [("Default answers", best.by_default), ("Random answers", best.at_random)]
    rows += [(f"Only {who} at random", value) for who, value in best.one_at_random.items()]
    _table([(name, value_text(value)) for name, value in rows])


def _first(best: Best) -> None:
    for who in dict.fromkeys(each.to for each in best.first):
        options = [each for each in best.first if each.to == who]
        nearest = sorted(options, key=lambda x: (-x.chance, abs(x.value - best.value)))
        shown = [each for each in options if each in nearest[:_MOST_OPTIONS]]
        share = sum((each.chance for each in options), Fraction(0))
        how_often = f" (in the {percent(share)} of games where it comes first)" * (share < 0.9999)
        _heading(f"{who}'s first choice{how_often}")
        rows = [
            (x.option, value_text(x.value), percent(x.chance / share) if x.chance else "")
            for x in shown
        ]
        _table([("Option", "Value", "Played"), *rows])
        if more := len(options) - len(shown):
            show(f"  and {more:,} more, which --json lists")
        if best.first_is_average:
            show(f"  {AVERAGE_NOTE}", dim=True)


def _shares(best: Best) -> None:
    for each in best.shares:
        _heading(f"Share of turns for {each.to} at {each.place} (asked {turns_text(each.turns)})")
        commonest = sorted(each.options, key=lambda x: -each.options[x])[:_MOST_OPTIONS]
        has_ties = any(each.tied.values())
        rows = [
            (x, percent(share), percent(each.tied[x]) if each.tied.get(x) else "")
            for x, share in each.options.items()
            if x in commonest
        ]
        _table([("Option", "Share", "Tied" * has_ties), *rows])
        if more := len(each.options) - len(rows):
            show(f"  and {more:,} more, which --json lists")
        if has_ties:
            show(f"  {TIES_NOTE}", dim=True)


def _advise(advice: Advice) -> None:
    _heading(f"{advice.to} at {advice.place}")
    if advice.rule is not None:
        for line in advice.rule.splitlines():
            show(f"  {line}")
        show(f"  {loss_text(advice.loss)}", dim=True)
    elif advice.situations:
        _table([(x or "Always", mix_text(mix)) for x, mix in advice.situations[:_MOST_SITUATIONS]])
        if advice.situations[_MOST_SITUATIONS:]:
            show("  Those are the commonest situations.", dim=True)
    else:
        show("  Best play never has a choice here.", dim=True)
    if never := advice.never_best:
        more = f" and {len(never) - _MOST_OPTIONS:,} more" if never[_MOST_OPTIONS:] else ""
        show(f"  Never best: {one_line(', '.join(never[:_MOST_OPTIONS]))}{more}")


def _advice(best: Best) -> None:
    for each in best.advice:
        _advise(each)


def show_details(best: Best) -> None:
    parts: dict[str, Callable[[], None]] = {
        "the values under other answers": partial(_comparisons, best),
        "the first prompt's options": partial(_first, best),
        "the shares of turns": partial(_shares, best),
        "the rules": partial(_advice, best),
        "the warnings": lambda: show_problems(best.warnings),
    }
    for name, part in parts.items():
        try:
            part()
        except ScriptError as error:
            show(f"Left out: {name}. {error.problem.message}", err=True, fg="yellow")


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
    if as_csv and as_json:
        raise InputError("Give only one of --csv and --json.")
    if hidden and not split_names(hidden):
        raise InputError("--hidden takes the name of a variable.")
    kind, page = picture_kind(plot) if plot else "", HtmlFile(html)
    question = {name: options.pop(name) for name in ("of", "never", "answers", "all_knowing")}
    chosen, run_options = script_named(script, code), RunOptions.from_options(**options)
    if save and isinstance(chosen, Path) and Path(save).resolve() == chosen.resolve():
        raise InputError(f"--save would write over the script, {save}.")
    runtime, pairs = run_options.runtime(), split_assignments(assignments)
    question["max"], question["min"] = (run_options.characters(side) for side in (high, low))
    preferred = preferred_answers(
        run_options, [split_assignment(text, "--always") for text in always]
    )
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
        source = runtime.source(chosen).text if pairs else ""
        given = run_options.inputs(pairs, source)
        run_options.warn_of_new_keys(assignments, source)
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
        show_value(best)
        try:
            write_files(best)
        except InputError:
            # A long solve is not lost to a slip in a file's name.
            show_details(best)
            raise
        show_details(best)
    except ScriptError as error:
        refuse(error, as_json)
    except KeyboardInterrupt:
        show("Stopped.", err=True)
        raise SystemExit(INTERRUPTED) from None
