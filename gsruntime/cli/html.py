"""`--html` and `--live`, which several commands share."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click
from attrs import frozen

from gsruntime import InputError
from gsruntime.charts.pictures import drawing
from gsruntime.cli.options import with_options

html_option = click.option(
    "--html", type=click.Path(path_type=Path), metavar="FILE", help="Also write a report to send."
)
html_options = with_options(
    html_option,
    click.option("--live", is_flag=True, help="Let the report's reader change the numbers."),
)


@frozen
class HtmlFile:
    """Make it before the work starts, so that a slip in the options wastes none."""

    path: Path | None
    live: bool = False

    def __attrs_post_init__(self) -> None:
        if self.path is None:
            if self.live:
                raise InputError("--live goes with --html FILE.")
        elif self.path.suffix.lower() not in (".html", ".htm"):
            # This also keeps `--html duel.gs` from writing over a script.
            raise InputError(f"--html writes a file whose name ends in .html, unlike {self.path}.")
        elif not os.path.isdir(self.path.parent):
            raise InputError(f"Cannot write {self.path}: there is no folder {self.path.parent}.")

    def write(self, result: Any, **details: Any) -> None:
        """`details` are the options of `html_report`."""
        if self.path:
            # Jinja2 is loaded only when a report is asked for.
            from gsruntime.report import html_report

            page = html_report(result, **details)
            with drawing(self.path):
                self.path.write_bytes(page.encode())


def facts(given: Mapping[str, str | Sequence[str] | None]) -> dict[str, str]:
    """The options that were given, as a report's question lists them."""
    return {label: x if isinstance(x, str) else ", ".join(x) for label, x in given.items() if x}
