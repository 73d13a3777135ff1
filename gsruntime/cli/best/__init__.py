"""`gsr best`."""

import math
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import click

from gsruntime import Best, InputError, ScriptError
from gsruntime.charts.pictures import drawing, picture_kind, plot_choices
from gsruntime.cli import INTERRUPTED
from gsruntime.cli.best.report import best_json, show_details, show_value
from gsruntime.cli.odds.asking import preferred_answers
from gsruntime.cli.odds.progress import progress_bar
from gsruntime.cli.options import script_named, script_options, split_assignment, split_assignments
from gsruntime.cli.output import refuse, show, show_json
from gsruntime.cli.stage import Stage


def _score(
    context: click.Context, option: click.Parameter, text: str | None
) -> float | Fraction | None:
    if text is None:
        return None
    try:
        if "inf" in text.lower():
            return float(text)
        # Fraction would write out every digit of 1e999999999.
        if "/" in text or math.isfinite(float(text)):
            return Fraction(text) if "/" in text or float(text) else 0
    except (ValueError, ZeroDivisionError):
        pass
    raise click.BadParameter(f"{text!r} is not a number such as -1, 1/2, inf or -inf.")


def _names(texts: Sequence[str]) -> list[str]:
    return [name.strip() for text in texts for name in text.split(",") if name.strip()]


@click.command("best")
@script_options
@click.option("--max", "high", multiple=True, metavar="NAME,...", help="Who wants a high result.")
@click.option("--min", "low", multiple=True, metavar="NAME,...", help="Who wants a low result.")
@click.option(
    "--hidden", multiple=True, metavar="VARIABLE", help="Players know only what they are shown."
)
@click.option("--of", metavar="EXPR", help="The result is this, where the script ends.")
@click.option(
    "--never", callback=_score, metavar="X", help="What a play that fails or never ends scores."
)
@click.option(
    "--always", multiple=True, metavar="NAME=A,B", help="How someone on neither side answers."
)
@click.option("--save", metavar="FILE", help="Keep the policy, for --policy of run and odds.")
@click.option("--plot", type=click.Path(path_type=Path), help="Draw the choice, as SVG or PNG.")
@click.option("--over", metavar="X,Y", help="The variables that --plot draws it over.")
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
    as_json: bool,
    **options: Any,
) -> None:
    """The best way to answer a script's prompts, and the mean result that it gets."""
    if over and not plot:
        raise InputError("--over goes with --plot FILE.")
    if hidden and not _names(hidden):
        raise InputError("--hidden takes the name of a variable.")
    kind = picture_kind(plot) if plot else ""
    question = {name: options.pop(name) for name in ("of", "never", "answers")}
    chosen, stage = script_named(script, code), Stage.from_options(**options)
    if save and isinstance(chosen, Path) and Path(save).resolve() == chosen.resolve():
        raise InputError(f"--save would write over the script, {save}.")
    runtime, pairs = stage.runtime(), split_assignments(assignments)
    question["max"], question["min"] = (stage.characters(side) for side in (high, low))
    preferred = preferred_answers(stage, [split_assignment(text, "--always") for text in always])
    for player in (*question["max"], *question["min"]):
        if player.name in preferred:
            raise InputError(f"{player} plays as well as possible, so takes no --always.")
    question |= {"hidden": _names(hidden), "always": preferred}

    def write_files(best: Best) -> None:
        if save:
            best.policy.save(save)
        if plot:
            with drawing(plot):
                plot_choices(best.grid(*_names([over or ""])), plot, kind, script or code or "")

    try:
        source = runtime.source(chosen).text if pairs else ""
        given = stage.inputs(pairs, source)
        stage.warn_of_new_keys(assignments, source)
        with progress_bar() as progress:
            best = runtime.best(chosen, stage.caller, progress=progress, **given, **question)
        if as_json:
            # A reader of JSON gets one object, so a file that fails must fail first.
            write_files(best)
            show_json(best_json(best))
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
