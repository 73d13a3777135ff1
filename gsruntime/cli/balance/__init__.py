"""`gsr balance`: the four studies of a roster."""

from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from gsruntime import InputError, Source
from gsruntime.cli.balance.revisions import script_at
from gsruntime.cli.balance.study import StudyCommand, study_options
from gsruntime.cli.balance.writing import TableCopy
from gsruntime.cli.options import split_assignments
from gsruntime.cli.question_options import read_number
from gsruntime.values.files import TABLE_ENDINGS


def _vary_option(metavar: str, text: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(
        "--vary", multiple=True, required=True, metavar=metavar, help=f"{text} May be repeated."
    )


@click.group("balance")
def command() -> None:
    """Study a whole roster: matchups, stat weights, before and after, and tuning."""


@command.command()
@study_options
def matchups(study: StudyCommand) -> None:
    """Who beats whom, and the ranking.

    Without --each, it tries every unit for the script's constants that name one.

    \b
    gsr balance matchups duel.gs --each A=UNITS --each B=UNITS
    """
    study.finish(study.run(study.runtime.balance.matchups))


@command.command()
@_vary_option("PATTERN", "The numbers to weigh, as in UNITS.Knight or 'UNITS.*.hp'.")
@study_options
def weights(study: StudyCommand, vary: Sequence[str]) -> None:
    """What one more of each number is worth.

    \b
    gsr balance weights duel.gs --set A=Knight --each B=UNITS --vary UNITS.Knight
    """
    if study.page.live:
        raise InputError("Weights have no live report. Matchups have one, with every stat.")
    study.finish(study.run(study.runtime.balance.weights, vary=vary))


@command.command()
@click.option(
    "--before",
    multiple=True,
    metavar="VERSION",
    help="The old version: NAME=VALUE, a script or a git revision. May be repeated.",
)
@click.option(
    "--after",
    multiple=True,
    metavar="VERSION",
    help="The new version: NAME=VALUE or a script. May be repeated.",
)
@study_options
def compare(study: StudyCommand, before: Sequence[str], after: Sequence[str]) -> None:
    """What an edit did. The version that is left out is SCRIPT as it is.

    \b
    gsr balance compare duel.gs --each A=UNITS --each B=UNITS --after MIN_DAMAGE=0
    gsr balance compare duel.gs --each A=UNITS --each B=UNITS --before HEAD
    """
    if not (before or after):
        raise InputError("Say what changed, as in --after MIN_DAMAGE=0 or --before HEAD.")
    old, new = _version(study, "--before", before), _version(study, "--after", after)
    found = study.run(study.runtime.balance.compare, before=old, after=new)
    study.finish(found, script=new[0] if isinstance(new, tuple) else None)


def _version(study: StudyCommand, option: str, texts: Sequence[str]) -> Any:
    """Reads --before or --after: any number of settings, and at most one script or revision."""
    pairs = [text for text in texts if "=" in text and not text.endswith(".gs")]
    given = study.run_options.inputs(split_assignments(pairs, option), study.source.text)
    if given["keys"] or given["variables"]:
        raise InputError(f"{option} can change the script's variables, but not the world.")
    scripts = [text for text in texts if text not in pairs]
    if scripts[1:]:
        raise InputError(f"{option} takes one script, but is given {scripts[0]} and {scripts[1]}.")
    if scripts:
        return _script(study, option, scripts[0]), given["settings"]
    return given["settings"] or None


def _script(study: StudyCommand, option: str, text: str) -> Path | Source:
    if text.endswith(".gs") and (":" not in text or Path(text).is_file()):
        return Path(text)
    if text.lower().endswith(TABLE_ENDINGS):
        raise InputError(
            f"{option} takes a script, not a table. Give it a copy of the script that reads "
            f"{text}, or edit the table in a git repository and use --before HEAD."
        )
    if option == "--after":
        raise InputError(f"--after takes NAME=VALUE or a script that ends in .gs, not {text!r}.")
    source = study.source
    if isinstance(study.script, Source) or source.folder is None:
        raise InputError("A git revision needs SCRIPT to be a file.")
    scratch = click.get_current_context().with_resource(TemporaryDirectory(prefix="gsr-"))
    file, options = source.folder / Path(source.name).name, study.run_options
    return script_at(text, file, options.path, Path(scratch), 2 * options.limits.source_bytes + 4)


@command.command()
@_vary_option("PATTERN=LOW..HIGH", "The numbers that may move, as in 'UNITS.*.hp=5..80'.")
@click.option(
    "--aim", callback=read_number, required=True, metavar="X", help="The mean for every row."
)
@click.option(
    "--tolerance", callback=read_number, metavar="3%", help="How close to the aim is enough."
)
@click.option(
    "--write",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Save a copy of the table with the new numbers. It may be the table itself.",
)
@study_options
def tune(
    study: StudyCommand,
    vary: Sequence[str],
    aim: float,
    tolerance: float | None,
    write: Path | None,
) -> None:
    """Find the numbers that make it fair.

    \b
    gsr balance tune duel.gs --each A=UNITS --each B=UNITS --vary 'UNITS.*.hp=5..80' --aim 50%
    """
    copy = write and TableCopy(study, vary, write)
    found = study.run(study.runtime.balance.tune, vary=vary, aim=aim, tolerance=tolerance)
    study.finish(found, lambda: copy.save(found) if copy else [])
