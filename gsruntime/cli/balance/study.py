"""What the four balance commands share: their options, running the study, and printing it."""

import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps
from inspect import signature
from pathlib import Path
from typing import Any, TypeVar

import click
from rich.console import Console

from gsruntime import Comparison, InputError, Matchups, ScriptError, Source, Tuning, Weights
from gsruntime.charts.figures import Display
from gsruntime.charts.studies import method_text, study_csv, study_lines
from gsruntime.cli import FAILED
from gsruntime.cli.balance.cluster import cluster_executor
from gsruntime.cli.html import HtmlFile, html_options
from gsruntime.cli.options import (
    RunOptions,
    confinement_options,
    script_and_words,
    script_options,
    split_assignment,
    split_assignments,
    with_options,
)
from gsruntime.cli.output import (
    problem_json,
    progress_bar,
    screen,
    show,
    show_json,
    show_warnings,
    stopped,
)
from gsruntime.cli.question_options import (
    answer_options,
    check_one_format,
    csv_option,
    estimate_options,
    given_option,
    of_option,
    side_options,
    split_names,
)
from gsruntime.values.text import quoted

Found = TypeVar("Found", Matchups, Weights, Comparison, Tuning)

_options = with_options(
    click.option(
        "--each",
        multiple=True,
        metavar="NAME=MAP",
        help="Try each key of a Map, or 1..5, or A,B. The first gives rows, the second columns.",
    ),
    script_options,
    click.argument("words", nargs=-1, metavar="[WORD]..."),
    confinement_options,
    of_option,
    given_option,
    answer_options,
    side_options,
    estimate_options,
    csv_option,
    html_options,
    click.option("--cluster", metavar="ADDRESS", help="Play on this Dask scheduler's workers."),
)


class StudyCommand:
    """One command's shared options. `options` are those that the runtime's studies take."""

    def __init__(
        self,
        *,
        script: str | None,
        code: str | None,
        words: Sequence[str],
        each: Sequence[str],
        assignments: Sequence[str],
        always: Sequence[str],
        high: Sequence[str],
        low: Sequence[str],
        hidden: Sequence[str],
        as_json: bool,
        as_csv: bool,
        html: Path | None,
        live: bool,
        cluster: str | None,
        **others: Any,
    ) -> None:
        check_one_format(as_json, as_csv)
        self._as_json, self._as_csv, self._cluster = as_json, as_csv, cluster
        self.page = HtmlFile(html, live)
        passed_on = ("of", "given", "answers", "choose", "never", "sample", "margin", "seed")
        self.options = {name: others.pop(name) for name in (*passed_on, "all_knowing")}
        self.script, words = script_and_words(script, code, words)
        self.run_options = run_options = RunOptions.from_options(**others)
        self.runtime = run_options.runtime()
        self.source = self.runtime.source(self.script)
        if words and "ARGS" not in self.source.text:
            # Otherwise `--each B=Troll, Rogue` would quietly leave the Rogue out.
            raise InputError(
                f"{quoted(words[0])} belongs to no option. Put quotes around a value that has "
                "spaces, repeat an option for each of its values, and answer prompts with --answer."
            )
        self.each = dict(split_assignments(each, "--each"))
        if len(self.each) < len(each):
            raise InputError("--each names one variable twice. The rows and columns need one each.")
        self.options |= run_options.checked_inputs(assignments, self.source.text)
        self.options |= {
            "words": words,
            "always": run_options.preferred_answers(always),
            "max": run_options.characters(high),
            "min": run_options.characters(low),
            "hidden": split_names(hidden),
            "confinement": run_options.confinement,
        }

    def run(self, study: Callable[..., Found], **own: Any) -> Found:
        with cluster_executor(self._cluster) as executor, progress_bar("Playing") as progress:
            return study(
                self.script,
                self.run_options.caller,
                each=self.each,
                executor=executor,
                progress=progress,
                **self.options,
                **own,
            )

    def finish(
        self,
        found: Found,
        save: Callable[[], Iterable[str]] = list,
        script: Path | Source | None = None,
    ) -> None:
        """Write the files and print the result. `save` returns sentences on what it wrote.

        `script` is the version that a live report plays, if that is not the command's own.
        """
        is_for_people = not (self._as_json or self._as_csv)
        if is_for_people:
            show_warnings(self.runtime.check(self.script))
            console = Console(soft_wrap=True)
            if console.color_system == "standard":
                # Cut down to 16 colours, the palest blue and orange would both be white.
                console = Console(soft_wrap=True, color_system="256")
            for line in study_lines(found, Display(**screen())):
                console.print(line)
        elif self._as_csv:
            click.echo(study_csv(found), nl=False)
            show(method_text(found), err=True)
        # The page comes first, since it may read the table that `save` replaces.
        live, caller = None, self.run_options.caller
        if self.page.live:
            played = script or self.script
            live = self.runtime.balance.live_game(found, played, caller, **self.options)
        self.page.write(found, live=live)
        for note in save():
            show(note, err=not is_for_people)
        if self._as_json:
            # A reader of JSON gets one object, so a file that fails must fail first.
            show_json(found.to_data())
        if found.method.interrupted:
            stopped(has_result=True)


def _replay_flags(error: ScriptError, options: Mapping[str, Any]) -> str:
    """A failed play's text ends with a `gsr run` command. These options give it the same world.

    `--db` is left out, because a run would change that world for good.
    """
    if getattr(error, "seed", None) is None:
        return ""
    named = getattr(error, "settings", {})
    flags = [("--world", options["world"]), ("--as", options["caller"])]
    flags += [("--max-steps", options["max_steps"]), *(("--path", x) for x in options["path"])]
    flags += (("--trust", name) for name in options["trusted"])
    flags += (
        ("--set", text) for text in options["assignments"] if split_assignment(text)[0] not in named
    )
    words = [str(word) for flag in flags if flag[1] is not None for word in flag]
    return shlex.join([*words, *(f"--{x}" for x in ("confined", "privileged") if options[x])])


def study_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the shared options. The command gets them as a `StudyCommand`, and then its own."""

    @_options
    @wraps(command)
    def run(**options: Any) -> None:
        own = [options.pop(name) for name in list(signature(command).parameters)[1:]]
        try:
            command(StudyCommand(**options), *own)
        except ScriptError as error:
            show(f"{error} {_replay_flags(error, options)}".rstrip(), err=True)
            if options["as_json"]:
                show_json({"error": problem_json(error.problem)})
            raise SystemExit(FAILED) from None
        except KeyboardInterrupt:
            stopped(has_result=False)

    return run
