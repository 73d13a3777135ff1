"""An embeddable runtime for GS game scripts. Only the names here are public."""

from gsruntime.builtins.odds import fraction_text
from gsruntime.errors import AnswerError, GSError, InputError, Problem, ScriptError, StorageError
from gsruntime.events import Event, LinkMessage, Teleport, WebsiteOffer
from gsruntime.limits import Limits
from gsruntime.messages import Message, Prompt
from gsruntime.odds.distribution import Distribution, Outcome
from gsruntime.play.outbox import current_act_id
from gsruntime.play.results import Roll, Run
from gsruntime.reference import Doc
from gsruntime.rehearsal import Verdict
from gsruntime.runtime import Runtime
from gsruntime.session import Session
from gsruntime.source import Source
from gsruntime.text import printable
from gsruntime.values.kinds import WORLD, Avatar, Character, Group, Odds, Response
from gsruntime.values.plain import as_text, type_name
from gsruntime.world.host import Host
from gsruntime.world.sql.mail import Mailroom
from gsruntime.world.store import Letter, RunStore, StoredRun
from gsruntime.world.world import World

__all__ = [
    "WORLD",
    "AnswerError",
    "Avatar",
    "Character",
    "Distribution",
    "Doc",
    "Event",
    "GSError",
    "Group",
    "Host",
    "InputError",
    "Letter",
    "Limits",
    "LinkMessage",
    "Mailroom",
    "Message",
    "Odds",
    "Outcome",
    "Problem",
    "Prompt",
    "Response",
    "Roll",
    "Run",
    "RunStore",
    "Runtime",
    "ScriptError",
    "Session",
    "Source",
    "StorageError",
    "StoredRun",
    "Teleport",
    "Verdict",
    "WebsiteOffer",
    "World",
    "as_text",
    "current_act_id",
    "fraction_text",
    "printable",
    "type_name",
]
