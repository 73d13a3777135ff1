"""Format 1: inputs, fixed chance and the journal. Only its prompt can check a replay."""

from typing import Any

from gsruntime.language.builtins.context import Question
from gsruntime.play.journal import History
from gsruntime.values.kinds import Character
from gsruntime.values.plain import decoded
from gsruntime.world.messages import Prompt


def read(body: dict[str, Any], prompt: Prompt) -> History:
    offered = list(map(Character, body["offered"], prompt.options)) or prompt.options
    question = Question(prompt.kind, prompt.to, prompt.text, offered, prompt.default, prompt.anyone)
    inputs = [decoded(value) for value in body["inputs"]]
    start = prompt.run, prompt.caller, inputs, prompt.context, body["seed"], body["rolls"]
    return History(*start, journal=body["journal"], waits_on=question)
