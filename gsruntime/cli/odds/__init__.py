"""`gsr odds`: reads its options, then runs a sweep, a search (`--tune`) or `--lines`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click
from attrs import evolve

from gsruntime import InputError, ScriptError
from gsruntime.balance.search import Tuner
from gsruntime.balance.sweeps import Sweeps, TuningRange
from gsruntime.charts.summary import Cell
from gsruntime.cli.html import HtmlFile, facts, html_options
from gsruntime.cli.odds.asking import (
    Asker,
    certain_failure,
    check_answers,
)
from gsruntime.cli.odds.live import live_estimate
from gsruntime.cli.odds.report import OddsReport, show_lines
from gsruntime.cli.options import (
    RunOptions,
    confinement_options,
    script_and_words,
    script_options,
    split_assignments,
    with_options,
)
from gsruntime.cli.output import progress_bar, refuse, show_warnings, stopped
from gsruntime.cli.player import load_policy, players_of
from gsruntime.cli.question_options import (
    answer_options,
    csv_option,
    estimate_options,
    given_option,
    read_number,
    read_share,
)

# With --within, the solver gets this many times its usual budget before it estimates.
_PATIENCE_WITHIN = 10


_question_options = with_options(
    click.option(
        "--of",
        multiple=True,
        metavar="EXPR",
        help="The odds of this, where the script ends. May be repeated.",
    ),
    given_option,
    answer_options,
    click.option("--policy", metavar="FILE", help="Its players answer as gsr best saved."),
    click.option(
        "--sweep",
        "lists",
        multiple=True,
        metavar="NAME=A,B",
        help="A series for each, also of a String or key.",
    ),
    click.option(
        "--tune", metavar="NAME=LOW..HIGH", help="Find the value with the mean nearest --aim."
    ),
    click.option(
        "--aim", callback=read_number, metavar="X", help="The mean that --tune looks for."
    ),
)
_method_options = with_options(
    click.option("--exact", is_flag=True, help="Refuse a question that is too big."),
    click.option(
        "--fallback", is_flag=True, help="Let --json or --csv estimate one that is too big."
    ),
    click.option(
        "--within", callback=read_share, metavar="1e-9", help="Allow this much to stay unresolved."
    ),
    estimate_options,
)
_report_options = with_options(
    click.option("--lines", is_flag=True, help="The chance that each line runs at all."),
    click.option("--at-least", is_flag=True, help="The chance of each outcome or more."),
    click.option("--summary", is_flag=True, help="A row for each series, or a grid of means."),
    click.option("--plot", type=click.Path(path_type=Path), help="Also draw an SVG or PNG file."),
    csv_option,
)


def _method(options: dict[str, Any], *, for_a_program: bool) -> dict[str, Any]:
    """Pop the options that choose the method, and return them as arguments of `odds_series`."""
    method = {name: options.pop(name) for name in ("fallback", "within", "sample", "margin")}
    exact = options.pop("exact")
    if exact and (other := next((name for name in method if method[name]), None)):
        raise InputError(f"Choose one of --exact and --{other}.")
    method["fallback"] |= not (exact or for_a_program)
    patience = _PATIENCE_WITHIN if method["within"] else 1
    return method | {"seed": options.pop("seed"), "patience": patience, "workers": None}


@click.command("odds")
@script_options
@click.argument("words", nargs=-1, metavar="[WORD]...")
@confinement_options
@_question_options
@_method_options
@_report_options
@html_options
def command(
    script: str | None,
    words: Sequence[str],
    code: str | None,
    assignments: Sequence[str],
    lists: Sequence[str],
    of: Sequence[str],
    always: Sequence[str],
    tune: str | None,
    aim: float | None,
    policy: str | None,
    lines: bool,
    **options: Any,
) -> None:
    """The odds of what a script returns: exact if they can be, and else labelled.

    A prompt with no answer gives a series for each option, and --set NAME=0..5 or NAME=3,5,8 one
    for each value. The WORDs are as in gsr run.
    """
    chosen, words = script_and_words(script, code, words)
    if (tune is None) != (aim is None):
        raise InputError("--tune and --aim go together, as in --tune GOBLINS=1..12 --aim 0.25.")
    if lines:
        others = {"of": of, "tune": tune, "policy": policy, "csv": options["as_csv"]}
        others |= {
            x: options[x.replace("-", "_")]
            for x in ("given", "at-least", "summary", "plot", "html")
        }
        if other := next((name for name in others if others[name]), None):
            raise InputError(f"Choose one of --lines and --{other}.")
    span = None if tune is None else TuningRange.read(tune)
    options["summary"] |= span is not None
    report = OddsReport(
        **{
            name: options.pop(name) for name in ("as_json", "as_csv", "at_least", "summary", "plot")
        },
        title=" — ".join(filter(None, [code or script, ", ".join(of), _given(options["given"])])),
        tells_method=options["fallback"],
        page=HtmlFile(options.pop("html"), options.pop("live")),
        asked=facts(
            {
                "Settings": [*assignments, *lists],
                "Answers": [*words, *options["answers"], *always],
                "Other prompts": options["choose"],
                "Policy": policy,
                "Seed": None if options["seed"] is None else str(options["seed"]),
            }
        ),
    )
    question = {name: options.pop(name) for name in ("answers", "choose", "given")}
    question |= _method(options, for_a_program=report.as_json or report.as_csv)
    run_options = RunOptions.from_options(**options)
    preferred = run_options.preferred_answers(always)
    question |= {"of": of if of[1:] else next(iter(of), None), "words": words, "always": preferred}
    if policy is not None:
        question["policy"] = load_policy(policy)
        for player in players_of(question["policy"], run_options, {}):
            if player.name in preferred:
                raise InputError(f"The policy answers for {player}, who so takes no --always.")
    asker = Asker(run_options, run_options.runtime(), chosen, question, always)
    try:
        swept = dict(split_assignments(lists, "--sweep"))
        sweeps = Sweeps(dict(split_assignments(assignments)), swept, asker.is_a_list)
        named = [*assignments, *lists, *filter(None, [tune])]
        run_options.warn_of_new_keys(named, asker.runtime.source(chosen).text)
        if report.page.live:
            if policy:
                raise InputError("A live report cannot follow a --policy, since that needs Python.")
            report = evolve(report, live_games=partial(asker.live_games, sweeps.fixed))
        if lines:
            _lines(asker, sweeps, report)
        elif span and aim is not None:
            _tune(asker, sweeps, span, aim, report)
        else:
            _sweep(asker, sweeps, report)
    except ScriptError as error:
        refuse(error, report.as_json)


def _given(condition: str | None) -> str | None:
    return condition and f"given {condition}"


def _sweep(asker: Asker, sweeps: Sweeps, report: OddsReport) -> None:
    varied = [name for name, values in sweeps.swept.items() if len(values) > 1]
    if report.plot and report.summary and len(varied) > 2:
        raise InputError("A plot of means shows up to two sweeps. Give the others one value each.")
    cells: list[Cell] = []
    try:
        # If the work is interrupted, the list keeps the cells that came before.
        if sweeps.swept or report.as_json or report.as_csv:
            with progress_bar() as progress:
                cells.extend(asker.sweep(sweeps, progress, summary=report.summary))
        else:
            with live_estimate(lambda series: report.text(asker.as_cells({}, series))) as display:
                cells.extend(asker.once(sweeps.fixed, **display))
    except KeyboardInterrupt:
        _stop(cells, report)
    _show_warnings(asker, report)
    series = [cell.odds for cell in cells]
    if error := certain_failure(series):
        refuse(error, report.as_json, report.data(cells))
    check_answers(asker, series)
    report.show(cells)


def _lines(asker: Asker, sweeps: Sweeps, report: OddsReport) -> None:
    try:
        with progress_bar() as progress:
            found = asker.lines(sweeps, progress)
    except KeyboardInterrupt:
        _stop([], report)
    _show_warnings(asker, report)
    check_answers(asker, found)
    show_lines(found, report.as_json)


def _tune(asker: Asker, sweeps: Sweeps, span: TuningRange, aim: float, report: OddsReport) -> None:
    if sweeps.swept or span.name in sweeps.fixed:
        raise InputError(f"--tune takes no sweep, and no --set of {span.name}.")
    with progress_bar("Tuning") as progress:
        tuner = Tuner(span, aim, partial(asker.one_mean, sweeps.fixed, span.name, progress))
        try:
            tuner.search(roughly=asker.can_be_rough)
            is_stopped = False
        except KeyboardInterrupt:
            is_stopped = True
    if is_stopped:
        _stop(tuner.shown, report)
    _show_warnings(asker, report)
    check_answers(asker, [trial.found.odds for trial in tuner.tried.values()])
    report.show(tuner.shown, tuner)


def _stop(cells: Sequence[Cell], report: OddsReport) -> None:
    if cells:
        report.show(cells)
    stopped(has_result=bool(cells))


def _show_warnings(asker: Asker, report: OddsReport) -> None:
    if not (report.as_json or report.as_csv):
        show_warnings(asker.runtime.check(asker.script))
