"""The stored form of a waiting run: a reader for every format, and a writer for the latest.

A row is one open prompt. Its record is `FORMAT SEAL BODY`: the seal is a digest of the whole row,
and the body is JSON. A row's id need not be its run's, which the prompt names.

A run that waits on a group has its own row, to nobody, with the history and the answers so far.
Each open prompt has a row too, under the prompt's id, with an empty body and a deadline that never
comes. Those only let a store find the prompts by character.
"""

import json
import logging
import re
from collections.abc import Sequence
from contextlib import suppress

from gsruntime.language.builtins.context import Question
from gsruntime.language.loading.programs import digest
from gsruntime.play.ended import NEVER
from gsruntime.play.formats import format1, format2
from gsruntime.play.history import History
from gsruntime.values.errors import NeedsOtherRuntime, UnreadableRun
from gsruntime.world.messages import Prompt, dumps, prompt_data, prompt_from
from gsruntime.world.pending import Payer, is_pending
from gsruntime.world.store import StoredRun

FORMAT = 2
_READERS = {"1": format1.read, "2": format2.read}
# Sealed text is as it was written, so there is no need to look for stray text around it.
_parse = json.JSONDecoder().raw_decode
_PAYER = re.compile(r'\d+ \S+ \{"payer": ?')


def _seal(version: str, row: StoredRun, body: str) -> str:
    return _seal_of(version, row.id, row.program, row.prompt, body)


def _seal_of(version: str, *parts: str) -> str:
    return digest("\n".join(parts if version == "1" else (version, *parts)))


def store(history: History, program: str, prompt: Prompt, question: Question) -> StoredRun:
    to = prompt.to.id if prompt.to and not prompt.together else None
    body = dumps(format2.write(history, question))
    return _sealed(history.id, to, prompt.deadline, program, prompt, body)


def store_member(program: str, prompt: Prompt) -> StoredRun:
    return _sealed(prompt.id, prompt.to.id if prompt.to else None, NEVER, program, prompt, "{}")


def is_member(stored: StoredRun) -> bool:
    return "-" in stored.id


def payer_of(stored: StoredRun) -> Payer:
    """The caller pays for a run whose record names nobody else, or is damaged."""
    if found := _PAYER.match(stored.record):
        with suppress(ValueError, TypeError):
            return Payer(*_parse(stored.record, found.end())[0])
    return Payer(stored.caller)


def _sealed(
    row_id: str, to: str | None, deadline: float, program: str, prompt: Prompt, body: str
) -> StoredRun:
    version, shown = str(FORMAT), dumps(prompt_data(prompt))
    record = f"{version} {_seal_of(version, row_id, program, shown, body)} {body}"
    return StoredRun(row_id, prompt.caller.id, to, deadline, program, shown, record)


def _unsealed(stored: StoredRun) -> tuple[str, str]:
    version, _, rest = stored.record.partition(" ")
    if version.isdecimal() and len(version) < 9 and int(version) > FORMAT:
        raise NeedsOtherRuntime(
            f"Run {stored.id} is stored in format {version}, and this gsruntime reads up to "
            f"{FORMAT}. Upgrade gsruntime."
        )
    seal, _, body = rest.partition(" ")
    if version not in _READERS or seal != _seal(version, stored, body):
        raise UnreadableRun(f"The stored record of run {stored.id} is damaged.")
    return version, body


def prompt_of(stored: StoredRun) -> Prompt:
    _unsealed(stored)
    return prompt_from(_parse(stored.prompt)[0])


def prompts_of(runs: Sequence[StoredRun]) -> list[Prompt]:
    """One run that cannot be read must not hide the others."""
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
    return _READERS[version](_parse(body)[0], prompt), prompt
