"""Fills the templates with a result's report."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TypeAlias

import jinja2
from markupsafe import Markup, escape

import gsruntime
from gsruntime import Distribution, InputError, LiveGame, Study, printable
from gsruntime.report.best import best_report
from gsruntime.report.live import live_parts
from gsruntime.report.odds import odds_report
from gsruntime.report.parts import Report
from gsruntime.report.studies import study_report

# Reading `gsruntime.Best` imports the solver, so that is done only if nothing else fits.
Result: TypeAlias = "Study | gsruntime.Best | Distribution | Sequence[Distribution]"

_ASSETS = Path(__file__).with_name("assets")


def _shown(value: object) -> Markup:
    """Escapes a value, and spells out any character that could hide or reorder the text."""
    return value if isinstance(value, Markup) else escape(printable(str(value)))


@cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(_ASSETS),
        autoescape=True,
        finalize=_shown,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def _assets(*names: str) -> Markup:
    return Markup("\n".join((_ASSETS / name).read_text(encoding="utf-8") for name in names))


def _hash(text: str) -> str:
    """How a Content-Security-Policy names the one script or stylesheet that it allows."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _report(result: Result) -> Report:
    if isinstance(result, Study):
        return study_report(result)
    series = [result] if isinstance(result, Distribution) else result
    if isinstance(series, Sequence) and {*map(type, series)} == {Distribution}:
        return odds_report(series)
    if not isinstance(result, gsruntime.Best):
        raise InputError("A report needs a study, a Best, or one or more Distributions.")
    return best_report(result)


def html_report(
    result: Result,
    *,
    title: str = "",
    question: Mapping[str, str] | None = None,
    findings: Sequence[str] = (),
    live: LiveGame | Sequence[LiveGame] | None = None,
) -> str:
    """One HTML page that needs no network, for a study, a `Best`, or odds. Save it as UTF-8.

    `title` names the subject. `question` adds labelled facts about what was asked, and `findings`
    adds sentences to the summary. With `live`, the reader can change the script's numbers. It is
    what `runtime.balance.live_game` gives for the study, or for each of the series.
    """
    report = _report(result)
    report = report._replace(
        subject=title or report.subject,
        question=[*report.question, *(question or {}).items()],
        findings=[*findings, *report.findings],
    )
    styles, scripts, parts = ["page.css", "report.css"], ["sorting.js"], None
    if live is not None:
        if not isinstance(result, Study | Distribution | Sequence):
            raise InputError("Best play has no live report, since solving a game needs Python.")
        games = [live] if isinstance(live, LiveGame) else live
        parts = live_parts([result] if isinstance(result, Distribution) else result, games)
        styles.append("live.css")
        scripts += "tables.js", "live.js"
    style, script = _assets(*styles), _assets(*scripts)
    policy = (
        f"default-src 'none'; base-uri 'none'; form-action 'none'; style-src {_hash(style)}; "
        f"script-src {_hash(script)}" + " 'wasm-unsafe-eval'; worker-src blob:" * bool(parts)
    )
    page, worker = _templates().get_template("page.html"), _assets("worker.js")
    return page.render(
        report=report, style=style, script=script, policy=policy, live=parts, worker=worker
    )


def notebook_html(result: Result) -> str:
    """The report without scripts, as a fragment whose styles reach nothing else in a notebook."""
    fragment = _templates().get_template("notebook.html")
    return fragment.render(report=_report(result), style=_assets("report.css"), live=None)
