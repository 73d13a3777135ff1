"""An embeddable runtime for GS game scripts. Only the names here are public."""

from importlib import import_module
from typing import TYPE_CHECKING

from gsruntime.values import collector

with collector.collector_paused():
    from gsruntime.language.builtins.odds import fraction_text
    from gsruntime.play.deadlines import Ticked
    from gsruntime.play.log_reader import Undone
    from gsruntime.play.outbox import current_act_id
    from gsruntime.play.recorder import Change, SliceRecord
    from gsruntime.play.results import Roll, Run, StuckRun, TraceLine
    from gsruntime.play.waiting import WaitingRun
    from gsruntime.runtime import Runtime, Usage
    from gsruntime.values.errors import (
        AnswerError,
        GSError,
        InputError,
        Problem,
        ScriptError,
        StorageError,
        UncertainCommit,
    )
    from gsruntime.values.kinds import WORLD, Avatar, Character, Group, Odds, Response
    from gsruntime.values.limits import Limits
    from gsruntime.values.plain import as_literal, as_text, type_name
    from gsruntime.values.source import Source
    from gsruntime.values.text import printable
    from gsruntime.world.confinement import Confinement
    from gsruntime.world.host import AsyncHost, Host
    from gsruntime.world.messages import Event, LinkMessage, Message, Prompt, Teleport, WebsiteOffer
    from gsruntime.world.storage.mail import Mailroom
    from gsruntime.world.storage.world import World
    from gsruntime.world.stores import Letter, LogEntry, LogStore, RunStore, StoredRun
    from gsruntime.world.triggers import Trigger

    collector.age_objects()

if TYPE_CHECKING:
    from gsruntime.balance.results import (
        CellChange,
        Comparison,
        Constant,
        Dominance,
        LiveGame,
        Matchups,
        Mean,
        Rank,
        Stat,
        Study,
        StudyMethod,
        StudyQuestion,
        TableCell,
        TunedStat,
        Tuning,
        Weight,
        Weights,
    )
    from gsruntime.balance.studies import Balance
    from gsruntime.best.playing import Policy
    from gsruntime.best.result import Advice, Best, ChoiceGrid, Option
    from gsruntime.best.shares import Shares
    from gsruntime.odds.distribution import (
        Distribution,
        LineChance,
        LineOdds,
        Outcome,
        UnusedAnswers,
    )
    from gsruntime.session import Session
    from gsruntime.tools.reference import Doc
    from gsruntime.tools.test_runner import Verdict
    from gsruntime.values.tables.editing import edit_table
else:
    # A program that only plays scripts starts sooner without these.
    _LATE = dict.fromkeys(("Advice", "Best", "ChoiceGrid", "Option"), "best.result")
    _LATE |= dict.fromkeys(
        ("Distribution", "LineChance", "LineOdds", "Outcome", "UnusedAnswers"), "odds.distribution"
    )
    _LATE |= dict.fromkeys(("Study", "StudyMethod", "StudyQuestion", "Stat"), "balance.results")
    _LATE["Constant"] = "balance.results"
    _LATE |= dict.fromkeys(("Matchups", "Mean", "Rank", "Dominance"), "balance.results")
    _LATE |= dict.fromkeys(("Weights", "Weight", "Comparison", "CellChange"), "balance.results")
    _LATE |= dict.fromkeys(("Tuning", "TunedStat", "TableCell", "LiveGame"), "balance.results")
    _LATE |= {"Balance": "balance.studies"}
    _LATE |= {"edit_table": "values.tables.editing"}
    _LATE |= {"Policy": "best.playing", "Shares": "best.shares", "Session": "session"}
    _LATE |= {"Doc": "tools.reference", "Verdict": "tools.test_runner"}

    def __dir__() -> list[str]:
        return [*globals(), *_LATE]

    def __getattr__(name: str) -> object:
        if name not in _LATE:
            raise AttributeError(f"module 'gsruntime' has no attribute {name!r}")
        return getattr(import_module(f"gsruntime.{_LATE[name]}"), name)


__all__ = [
    "WORLD",
    "Advice",
    "AnswerError",
    "AsyncHost",
    "Avatar",
    "Balance",
    "Best",
    "CellChange",
    "Change",
    "Character",
    "ChoiceGrid",
    "Comparison",
    "Confinement",
    "Constant",
    "Distribution",
    "Doc",
    "Dominance",
    "Event",
    "GSError",
    "Group",
    "Host",
    "InputError",
    "Letter",
    "Limits",
    "LineChance",
    "LineOdds",
    "LinkMessage",
    "LiveGame",
    "LogEntry",
    "LogStore",
    "Mailroom",
    "Matchups",
    "Mean",
    "Message",
    "Odds",
    "Option",
    "Outcome",
    "Policy",
    "Problem",
    "Prompt",
    "Rank",
    "Response",
    "Roll",
    "Run",
    "RunStore",
    "Runtime",
    "ScriptError",
    "Session",
    "Shares",
    "SliceRecord",
    "Source",
    "Stat",
    "StorageError",
    "StoredRun",
    "StuckRun",
    "Study",
    "StudyMethod",
    "StudyQuestion",
    "TableCell",
    "Teleport",
    "Ticked",
    "TraceLine",
    "Trigger",
    "TunedStat",
    "Tuning",
    "UncertainCommit",
    "Undone",
    "UnusedAnswers",
    "Usage",
    "Verdict",
    "WaitingRun",
    "WebsiteOffer",
    "Weight",
    "Weights",
    "World",
    "as_literal",
    "as_text",
    "current_act_id",
    "edit_table",
    "fraction_text",
    "printable",
    "type_name",
]
