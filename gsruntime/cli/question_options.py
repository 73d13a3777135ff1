"""The options that `gsr odds`, `gsr best` and `gsr balance` share."""

import math
from collections.abc import Sequence
from fractions import Fraction

import click

from gsruntime import InputError
from gsruntime.cli.options import with_options


def read_number(context: click.Context, option: click.Parameter, text: str | None) -> float | None:
    """0.25, or 25%."""
    if text is None:
        return None
    digits = text.strip().removesuffix("%")
    try:
        number = float(digits)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise click.BadParameter(f"{text!r} is not a finite number.")
    return number if digits == text.strip() else number / 100


def read_share(context: click.Context, option: click.Parameter, text: str | None) -> float | None:
    if (share := read_number(context, option, text)) is not None and not 0 < share < 1:
        raise click.BadParameter(f"{text!r} is not between 0 and 1. {option.metavar} would do.")
    return share


def _score(
    context: click.Context, option: click.Parameter, text: str | None
) -> float | Fraction | None:
    if text is None:
        return None
    from gsruntime.charts.best import read_score

    try:
        return read_score(text)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def check_one_format(as_json: bool, as_csv: bool) -> None:
    if as_json and as_csv:
        raise InputError("Choose one of --json and --csv.")


def split_names(texts: Sequence[str]) -> list[str]:
    return [name.strip() for text in texts for name in text.split(",") if name.strip()]


given_option = click.option(
    "--given", metavar="EXPR", help="Count only the endings where this holds."
)
of_option = click.option("--of", metavar="EXPR", help="The result is this, where the script ends.")
csv_option = click.option("--csv", "as_csv", is_flag=True, help="Print a table.")
answer_options = with_options(
    click.option(
        "--always", multiple=True, metavar="NAME=A,B", help="NAME gives the first that is offered."
    ),
    click.option(
        "--choose", type=click.Choice(["default", "random"]), help="Answer all other prompts so."
    ),
)
estimate_options = with_options(
    click.option(
        "--sample", type=click.IntRange(min=1), metavar="N", help="Estimate by playing N times."
    ),
    click.option(
        "--margin", callback=read_share, metavar="0.5%", help="Estimate until it is this close."
    ),
    click.option("--seed", type=int, metavar="N", help="Make an estimate repeatable."),
)
side_options = with_options(
    click.option(
        "--max", "high", multiple=True, metavar="NAME,...", help="Who wants a high result."
    ),
    click.option("--min", "low", multiple=True, metavar="NAME,...", help="Who wants a low result."),
    click.option(
        "--hidden", multiple=True, metavar="VARIABLE", help="A secret. Warns where it is shown."
    ),
    click.option("--all-knowing", is_flag=True, help="Players see even what they are not shown."),
    click.option(
        "--never", callback=_score, metavar="X", help="What a play that fails or never ends scores."
    ),
)
