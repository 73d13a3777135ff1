"""The JSON that `gsr rpc` sends: the objects of `--json`, plus ids and deadlines."""

from collections.abc import Sequence
from typing import Any

from gsruntime import Character, Event, Message, Problem, Prompt, Run, World, as_text
from gsruntime.cli.output import event_json, prompt_json, run_json

CHARACTER = "$character"


def _who(role: str, character: Character | None) -> dict[str, object]:
    return {role: character and character.name, f"{role}_id": character and character.id}


def prompt(each: Prompt) -> dict[str, object]:
    names = ("kind", "default", "deadline", "run", "context", "anyone", "bounds", "together")
    more = {name: getattr(each, name) for name in names}
    return prompt_json(each) | _who("to", each.to) | _who("caller", each.caller) | more


def message(each: Message) -> dict[str, object]:
    said: dict[str, object] = {
        "id": each.id,
        "kind": each.kind,
        "text": each.text,
        "line": str(each),
    }
    said |= {flag: True for flag in ("untrusted", "for_staff") if getattr(each, flag)}
    return said | _who("speaker", each.speaker) | _who("to", each.to) | {"context": each.context}


def notification(each: Message) -> tuple[str, object]:
    return ("prompt", prompt(each.prompt)) if each.prompt else ("message", message(each))


def event(each: Event) -> dict[str, object]:
    data = event_json(each) | {"id": each.id, "context": each.context}
    return data | (_who("character", who) if (who := getattr(each, "character", None)) else {})


def command(character: Character, text: str) -> dict[str, object]:
    return _who("character", character) | {"command": text}


def _data(value: object) -> object:
    if isinstance(value, list):
        return [_data(item) for item in value]
    if isinstance(value, dict):
        return {key: _data(item) for key, item in value.items()}
    if isinstance(value, Character):
        return {CHARACTER: {"id": value.id, "name": value.name}}
    return value if isinstance(value, int | float | str) else as_text(value)


def refused(problems: Sequence[Problem]) -> dict[str, object]:
    return _without_keys(run_json(None, (), (), problems, World())) | {"id": None}


def run(each: Run) -> dict[str, object]:
    problems = [*each.warnings, *filter(None, [each.error])]
    data = _without_keys(run_json(each, (), (), problems, World(), each.debug))
    if data["value"]:
        data["value"]["data"] = _data(each.value)
    return data | {
        "id": each.id,
        "messages": [*map(message, each.messages)],
        "events": [*map(event, each.events)],
        "prompt": each.prompt and prompt(each.prompt),
        "prompts": [*map(prompt, each.prompts)],
    }


def _without_keys(data: dict[str, Any]) -> dict[str, Any]:
    """Drop `kv`, since a live world is too large to send with every result."""
    del data["kv"]
    return data
