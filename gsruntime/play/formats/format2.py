"""Format 2: format 1, a checkpoint for each slice, and a group's questions and answers.

The limits, the language's version and what the run needs of its host are the same for every run
of a program, so they are pinned with its sources.
"""

from typing import Any

from gsruntime.language.builtins.context import Question
from gsruntime.play.formats import format1
from gsruntime.play.history import Checkpoint, History, Member, Spent
from gsruntime.values.kinds import Character
from gsruntime.values.plain import encode
from gsruntime.world.messages import Prompt, prompt_data, prompt_from
from gsruntime.world.pending import Cause, Payer


def _unshown(question: Question) -> list[object]:
    """What its prompt does not say of a question."""
    return [question.keys, question.default, question.seconds]


def _question(prompt: Prompt, unshown: list[Any]) -> Question:
    keys, default, seconds = unshown
    shown = prompt.kind, prompt.to, prompt.text, prompt.options
    return Question(*shown, default, False, seconds, keys, prompt.bounds, prompt.together)


def write(history: History, question: Question) -> dict[str, Any]:
    # The payer comes first, where `payer_of` finds it without parsing the rest.
    body: dict[str, Any] = {"payer": history.payer} if history.payer else {}
    body |= {
        "inputs": [encode(value) for value in history.inputs],
        "seed": history.seed,
        "rolls": history.rolls,
        "offered": [each.id for each in question.options if isinstance(each, Character)],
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


def read(body: dict[str, Any], prompt: Prompt) -> History:
    history = format1.read(body, prompt)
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
        history.members = [Member(x, _question(x, rest), answer) for x, rest, answer in stored]
        history.waits_on = history.members[0].question
    return history
