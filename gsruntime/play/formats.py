"""The stored form of a waiting run.

A row's record is `FORMAT SEAL BODY`. The seal is a digest of the row, which shows damage. The body
is JSON with the run's inputs, seed, journal and checkpoints. The script's sources and limits are
the same for many runs, so they are stored apart: see `language/loading/pinning.py`.

A run that waits on a group of prompts has one row addressed to nobody, with the history and the
answers so far. Each open prompt also has a *member* row, under the prompt's id, with an empty body
and no deadline. Those rows only let the store find prompts by character.

Records are always written in the latest format. `format1.py` upgrades the older one.
"""

import json
import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from operator import attrgetter
from typing import Any

from gsruntime.language.builtins.context import Question
from gsruntime.language.loading.programs import digest
from gsruntime.play import format1
from gsruntime.play.journal import Checkpoint, GroupMember, History, Spent
from gsruntime.values.errors import NeedsOtherRuntime, UnreadableRun
from gsruntime.values.kinds import Character
from gsruntime.values.plain import decoded, encode
from gsruntime.world.messages import Prompt, dumps, from_fields, prompt_data, prompt_from
from gsruntime.world.pending import NEVER, Cause, Payer, is_pending
from gsruntime.world.stores import RunStore, StoredRun

FORMAT = 2
_VERSIONS = format1.VERSION, str(FORMAT)
# Sealed text is as it was written, so there is no need to look for stray text around it.
_parse = json.JSONDecoder().raw_decode
_id_of = attrgetter("id")
names_a_payer = re.compile(r'\d+ \S+ \{"payer": ?').match


def _seal(version: str, *parts: str) -> str:
    """A digest of a row's id, program, prompt and body, which shows if any of them is damaged."""
    if version == format1.VERSION:
        return format1.seal(*parts)
    return digest("\n".join((version, *parts)))


def store(history: History, program: str, prompt: Prompt, question: Question) -> StoredRun:
    to = prompt.to.id if prompt.to and not prompt.together else None
    body = dumps(_write(history, question))
    return _sealed(history.id, to, prompt.deadline, program, prompt, body)


def store_member(program: str, prompt: Prompt) -> StoredRun:
    return _sealed(prompt.id, prompt.to.id if prompt.to else None, NEVER, program, prompt, "{}")


def is_member(stored: StoredRun) -> bool:
    return "-" in stored.id


def payer_of(stored: StoredRun) -> Payer:
    """Whom the run counts against. It is the caller, unless the record names someone else."""
    if found := names_a_payer(stored.record):
        with suppress(ValueError, TypeError):
            return Payer(*_parse(stored.record, found.end())[0])
    return Payer(stored.caller)


def _sealed(
    row_id: str, to: str | None, deadline: float, program: str, prompt: Prompt, body: str
) -> StoredRun:
    version, shown = str(FORMAT), dumps(prompt_data(prompt))
    record = f"{version} {_seal(version, row_id, program, shown, body)} {body}"
    return from_fields(StoredRun, (row_id, prompt.caller.id, to, deadline, program, shown, record))


def _unsealed(stored: StoredRun) -> tuple[str, str]:
    version, _, rest = stored.record.partition(" ")
    if version.isdecimal() and len(version) < 9 and int(version) > FORMAT:
        raise NeedsOtherRuntime(
            f"Run {stored.id} is stored in format {version}, and this gsruntime reads up to "
            f"{FORMAT}. Upgrade gsruntime."
        )
    seal, _, body = rest.partition(" ")
    parts = stored.id, stored.program, stored.prompt, body
    if version not in _VERSIONS or seal != _seal(version, *parts):
        raise UnreadableRun(f"The stored record of run {stored.id} is damaged.")
    return version, body


def prompt_of(stored: StoredRun) -> Prompt:
    _unsealed(stored)
    return prompt_from(_parse(stored.prompt)[0])


def prompts_of(runs: Sequence[StoredRun]) -> list[Prompt]:
    """The rows' open prompts. An unreadable run is logged and skipped."""
    prompts = []
    for stored in (each for each in runs if not is_pending(each)):
        try:
            if not (prompt := prompt_of(stored)).together or is_member(stored):
                prompts.append(prompt)
        except UnreadableRun as error:
            logging.getLogger("gsruntime").error("%s", error)
    return prompts


def restore(stored: StoredRun) -> tuple[History, Prompt]:
    version, body = _unsealed(stored)
    prompt = prompt_from(_parse(stored.prompt)[0])
    data = _parse(body)[0]
    return _read(format1.upgrade(data) if version == format1.VERSION else data, prompt), prompt


def _unshown(question: Question) -> list[object]:
    """The parts of a question that its prompt does not contain."""
    return [question.keys, question.default, question.seconds]


def _question(prompt: Prompt, unshown: list[Any]) -> Question:
    keys, default, seconds = unshown
    shown = prompt.kind, prompt.to, prompt.text, prompt.options
    return Question(*shown, default, False, seconds, keys, prompt.bounds, prompt.together)


def _write(history: History, question: Question) -> dict[str, Any]:
    people: Sequence[Any] = question.options if question.kind == "character" else ()
    offered = [*map(_id_of, people)]
    # The payer comes first, where `payer_of` finds it without parsing the rest.
    body: dict[str, Any] = {"payer": history.payer} if history.payer else {}
    body |= {
        "inputs": [*map(encode, history.inputs)],
        "seed": history.seed,
        "rolls": history.rolls,
        "offered": offered,
        "journal": history.journal,
        "checkpoints": history.checkpoints,
    }
    if history.cause:
        body["cause"] = history.cause
    if history.members:
        body["members"] = [
            [prompt_data(each.prompt), _unshown(each.question), each.answer]
            for each in history.members
        ]
    elif question.keys or question.bounds or (question.to and question.seconds):
        body["question"] = _unshown(question)
    return body


def _read(body: dict[str, Any], prompt: Prompt) -> History:
    offered = list(map(Character, body["offered"], prompt.options)) or prompt.options
    question = Question(prompt.kind, prompt.to, prompt.text, offered, prompt.default, prompt.anyone)
    inputs = [decoded(value) for value in body["inputs"]]
    start = prompt.run, prompt.caller, inputs, prompt.context, body["seed"], body["rolls"]
    history = History(*start, journal=body["journal"], waits_on=question)
    history.checkpoints = [
        Checkpoint(entries, digest, Spent(*spent)) for entries, digest, spent in body["checkpoints"]
    ]
    if "cause" in body:
        history.cause = Cause(*body["cause"])
    if "payer" in body:
        history.payer = Payer(*body["payer"])
    if "question" in body:
        history.waits_on = _question(prompt, body["question"])
    if "members" in body:
        stored = [(prompt_from(data), rest, answer) for data, rest, answer in body["members"]]
        history.members = [GroupMember(x, _question(x, rest), answer) for x, rest, answer in stored]
        history.waits_on = history.members[0].question
    return history


ENDED = "gs:ended"


def keep_ended(runs: RunStore, stored: StoredRun) -> None:
    """Keep a run that could not be resumed, for inspection. It has no caller and no deadline."""
    sources = runs.sources(stored.program) or ""
    runs.remove(stored.id)
    # Rename its program, or later runs of the script would share sources that may be damaged.
    program = f"ended-{stored.id}"
    runs.save(stored._replace(caller=ENDED, to=None, deadline=NEVER, program=program), sources)


def unchecked_prompt(stored: StoredRun) -> Prompt | None:
    """The prompt of a damaged run, if it still says where to send a notice."""
    try:
        prompt = prompt_from(json.loads(stored.prompt))
        return prompt if prompt.caller.id == stored.caller and type(prompt.context) is str else None
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
