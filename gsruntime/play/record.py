"""The stored form of a waiting run, and of a message that waits to be delivered.

A run is its pinned sources, its inputs and a journal. Each journal entry is a bare number (a roll
or a draw) or `[name, value]` (a read, an answer or a gsOdds result), in the order of evaluation.
That order, and what each builtin journals, are therefore part of the format.
"""

import json
import logging
from collections.abc import Sequence
from typing import Any

from attrs import Factory, define

from gsruntime.builtins.context import Question
from gsruntime.errors import StorageError
from gsruntime.limits import Limits, Meter
from gsruntime.play.programs import Loaded, digest
from gsruntime.play.results import Message, Prompt
from gsruntime.values.kinds import Character, Value
from gsruntime.values.plain import decode, encode
from gsruntime.world.store import StoredRun

FORMAT = 1
_UNLIMITED = Limits(steps=2**62, value_size=2**62, value_depth=2**62)


@define
class Record:
    """All that a replay needs besides the program."""

    id: str
    caller: Character
    inputs: Sequence[Value] = ()
    context: str = ""
    seed: int | None = None
    rolls: Sequence[int] = ()
    journal: list[Any] = Factory(list)


def dumps(data: object) -> str:
    # ASCII, because PostgreSQL's text refuses NUL and half a surrogate pair.
    return json.dumps(data, separators=(",", ":"))


def decoded(data: Any) -> Value:
    return decode(Meter(_UNLIMITED), data)


def _prompt_data(prompt: Prompt) -> dict[str, Any]:
    return {name: encode(value) for name, value in prompt._asdict().items()}


def _prompt_from(data: dict[str, Any]) -> Prompt:
    people = {name: decoded(data[name]) for name in ("to", "caller")}
    fields: dict[str, Any] = data | people | {"options": tuple(data["options"])}
    return Prompt(**fields)


def _seal(run_id: str, program: str, prompt: str, body: str) -> str:
    return digest("\n".join((run_id, program, prompt, body)))


def store(
    record: Record, journal: list[Any], loaded: Loaded, prompt: Prompt, question: Question
) -> StoredRun:
    body = dumps(
        {
            "inputs": [encode(value) for value in record.inputs],
            "seed": record.seed,
            "rolls": record.rolls,
            "offered": [each.id for each in question.options if isinstance(each, Character)],
            "anyone": question.anyone,
            "journal": journal,
        }
    )
    shown = dumps(_prompt_data(prompt))
    sealed = f"{FORMAT} {_seal(record.id, loaded.digest, shown, body)} {body}"
    to = prompt.to.id if prompt.to else None
    return StoredRun(record.id, record.caller.id, to, prompt.deadline, loaded.digest, shown, sealed)


def _verified_body(stored: StoredRun) -> str:
    version, _, rest = stored.record.partition(" ")
    if version.isdecimal() and len(version) < 9 and int(version) > FORMAT:
        raise StorageError(
            f"Run {stored.id} is stored in format {version}, and this gsruntime reads up to "
            f"{FORMAT}. Upgrade gsruntime."
        )
    seal, _, body = rest.partition(" ")
    intact = all(map(str.isascii, (stored.prompt, body))) and version == str(FORMAT)
    if not intact or seal != _seal(stored.id, stored.program, stored.prompt, body):
        raise StorageError(f"The stored record of run {stored.id} is damaged.")
    return body


def prompt_of(stored: StoredRun) -> Prompt:
    _verified_body(stored)
    return _prompt_from(json.loads(stored.prompt))


def prompts_of(runs: Sequence[StoredRun]) -> list[Prompt]:
    """One run that cannot be read must not hide the others."""
    prompts = []
    for stored in runs:
        try:
            prompts.append(prompt_of(stored))
        except StorageError as error:
            logging.getLogger("gsruntime").error("%s", error)
    return prompts


def restore(stored: StoredRun) -> tuple[Record, Prompt, Question]:
    data = json.loads(_verified_body(stored))
    prompt = _prompt_from(json.loads(stored.prompt))
    inputs = [decoded(value) for value in data["inputs"]]
    record = Record(
        stored.id,
        prompt.caller,
        inputs,
        prompt.context,
        data["seed"],
        data["rolls"],
        data["journal"],
    )
    offered = list(map(Character, data["offered"], prompt.options)) or prompt.options
    question = Question(
        prompt.kind, prompt.to, prompt.text, offered, prompt.default, data["anyone"]
    )
    return record, prompt, question


def message_data(message: Message) -> dict[str, Any]:
    data = {name: encode(value) for name, value in message._asdict().items()}
    return data | {"prompt": message.prompt and _prompt_data(message.prompt)}


def message_from(data: dict[str, Any]) -> Message:
    people = {name: decoded(data[name]) for name in ("speaker", "to")}
    prompt = data["prompt"] and _prompt_from(data["prompt"])
    fields: dict[str, Any] = data | people | {"prompt": prompt}
    return Message(**fields)
