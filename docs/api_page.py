"""Lays out docs/embedding/api.md: the public names and their docstrings, grouped by job."""

import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from docs.surface import Member, surface
from gsruntime.world.places import PLACE_METHODS, SPAWN_METHODS

_INTRODUCTION = """# Python API

This page lists the public names by job. It is generated from the docstrings by
`python -m docs.generate`. If you are new, start with [the tutorial](tutorial.md).

{contents}

Import these names from `gsruntime`. They will keep working in later releases. So will
`gsruntime.testing.HostContract`, `gsruntime.protocols`, `gsruntime.adapters.sqlalchemy`, and the
names on the [Evennia](../running/evennia.md) and [Discord](../running/discord.md) pages. Everything
else is private. A named tuple may gain fields at its end, so read its fields by name.

Names that few programs need get only a line here. Python's `help()` describes them fully."""


class Job(NamedTuple):
    """A section of the page. `full` and `brief` are names, and `runtime.x` is a Runtime method."""

    title: str
    introduction: str
    full: str
    brief: str = ""


_JOBS = (
    Job(
        "Running scripts",
        "[Running scripts](runs.md) has examples. A *slice* is the part of a run from its start or "
        "an answer until the next prompt or the end.",
        "Runtime runtime.start runtime.answer runtime.tick runtime.call runtime.roll "
        "runtime.notation runtime.aio runtime.play Run Source",
        "Character Avatar Group Roll Ticked",
    ),
    Job(
        "Prompts and messages",
        "An `Event` is a `Teleport`, a `WebsiteOffer` or a `LinkMessage`.",
        "runtime.prompts runtime.prompt runtime.waiting runtime.runs runtime.cancel runtime.verify "
        "Prompt Message",
        "WaitingRun StuckRun Teleport WebsiteOffer LinkMessage",
    ),
    Job(
        "Errors",
        "[Errors](runs.md#errors) says when each is raised.",
        "",
        "GSError ScriptError AnswerError InputError StorageError UncertainCommit Problem",
    ),
    Job(
        "Hosts and worlds",
        "See [hosts](hosts.md) and [worlds](worlds.md). `WORLD` is the character that holds the "
        "keys of the whole game. A `World` is a host, so it also has the methods of one.",
        "Host World Mailroom RunStore LogStore",
        "AsyncHost StoredRun Letter LogEntry",
    ),
    Job(
        "Adding builtins and handlers",
        "See [builtins and commands](runs.md#builtins-and-commands).",
        "runtime.builtin runtime.command runtime.script_command runtime.on_event runtime.on_slice",
        "current_act_id Response",
    ),
    Job(
        "Untrusted scripts",
        "[Confinement](confinement.md#granting-more-rights) and [limits](limits.md) describe "
        "every field.",
        "runtime.accounts",
        "Confinement Limits",
    ),
    Job(
        "Triggers and the log",
        "See [triggers](../running/triggers.md) and [the log](../running/log.md).",
        "runtime.triggers runtime.log",
        "Trigger SliceRecord Change TraceLine Undone",
    ),
    Job(
        "Odds",
        "[Odds in Python](../rules/odds.md#in-python) has examples.",
        "runtime.odds_series runtime.odds runtime.line_odds Distribution Odds",
        "Outcome UnusedAnswers LineOdds LineChance",
    ),
    Job(
        "Best play",
        "[Best play](../rules/best.md) explains the terms.",
        "runtime.best runtime.best_answer runtime.check_policy Best Policy",
        "Option Advice Shares ChoiceGrid",
    ),
    Job(
        "Balancing a roster",
        "[Balancing a roster](../rules/balance.md) explains the four studies.",
        "runtime.balance Balance",
        "Study Matchups Weights Comparison Tuning StudyQuestion StudyMethod Mean Rank Dominance "
        "Weight CellChange TunedStat Stat Constant TableCell LiveGame edit_table",
    ),
    Job(
        "Tools for script writers",
        "These help you to build an editor, a console or a test runner.",
        "runtime.check runtime.usage runtime.test runtime.source runtime.describe runtime.scripts",
        "Session Verdict Usage Doc",
    ),
)
# Every name that no job lists goes here.
_LAST = "Showing results", "`charts` and `report` are modules of `gsruntime`."
_SAME_OPTIONS = "Limits", "odds"
# Only the runtime calls these methods of a World, and hosts.md describes them.
_FOR_THE_RUNTIME = {*PLACE_METHODS, *SPAWN_METHODS, "commit", "post", "reading", "search"}


def _name(member: Member) -> str:
    return member.signature.removeprefix("await ").partition("(")[0]


def _wrapped(text: str, indent: str = "") -> str:
    """Wrap each paragraph and list item. All lines but the first start with `indent`."""
    lines = []
    for line in text.split("\n"):
        later = indent + "  " * line.startswith("- ")
        wrapper = textwrap.TextWrapper(100, indent, later, break_on_hyphens=False)
        lines += wrapper.wrap(line) or [""]
    return "\n".join(lines).removeprefix(indent)


def _bullet(signature: str, text: str) -> str:
    return "- " + _wrapped(f"`{signature}`: {text}", "  ")


def _others(text: str, members: list[Member]) -> str:
    """A sentence that lists the members which the text does not mention, if there are any."""
    others = [f"`{each.signature}`" for each in members if f"`{each.signature}`" not in text]
    also = "also " * (len(others) < len(members))
    return f"It {also}has {', '.join(others)}." if others else ""


def _in_full(heading: Member, members: list[Member]) -> Iterator[str]:
    yield f"### {_name(heading)}"
    if "(" in heading.signature:
        yield _wrapped(f"`{heading.signature}`")
    yield _wrapped(heading.text)
    if others := _others(heading.text, [each for each in members if not each.text]):
        yield _wrapped(others)
    if described := [_bullet(*each) for each in members if each.text]:
        # Without a line between them, Markdown would join the two lists.
        if "\n- " in heading.text and not others:
            yield "Its methods and properties are:"
        yield "\n".join(described)


def _in_brief(heading: Member, members: list[Member]) -> str:
    """The docstring's first line, and the names of the members."""
    summary = heading.text.partition("\n")[0]
    return _bullet(_shortened(heading.signature), f"{summary} {_others(summary, members)}".strip())


def _shortened(signature: str) -> str:
    """Leave out a long list of options that is given elsewhere."""
    if signature.partition("(")[0] not in _SAME_OPTIONS:
        return signature
    return re.sub(r"\*, .*", "**options)", signature)


def _anchor(title: str) -> str:
    return title.lower().replace(" ", "-")


def api_page() -> str:
    classes = {_name(heading): (heading, members) for heading, members in surface() if heading.text}
    runtime, members = classes["Runtime"]
    listed = {name for job in _JOBS for name in job.full.split()}
    methods = {f"runtime.{_name(each)}": each for each in members if each.text}
    classes["Runtime"] = runtime, [x for x in members if f"runtime.{_name(x)}" not in listed]
    world, members = classes["World"]
    classes["World"] = world, [each for each in members if _name(each) not in _FOR_THE_RUNTIME]

    titles = [*(job.title for job in _JOBS), _LAST[0]]
    contents = "\n".join(f"- [{title}](#{_anchor(title)})" for title in titles)
    blocks = [_INTRODUCTION.format(contents=contents)]
    for job in _JOBS:
        blocks += f"## {job.title}", _wrapped(job.introduction)
        for name in job.full.split():
            if name in classes:
                blocks += _in_full(*classes.pop(name))
            else:
                signature, text = methods[name]
                signature = re.sub(r"^(await )?", r"\1runtime.", _shortened(signature))
                blocks.append(_bullet(signature, text))
        if any(block.startswith("###") for block in blocks[blocks.index(f"## {job.title}") :]):
            blocks.append("### Related names")
        blocks.append("\n".join(_in_brief(*classes.pop(name)) for name in job.brief.split()))
    blocks += f"## {_LAST[0]}", _LAST[1], "\n".join(_in_brief(*x) for x in classes.values())
    return "\n\n".join(blocks) + "\n"
