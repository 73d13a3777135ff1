"""Runs that wait on several prompts at once, from gsAskAll or gsAskFirst.

An answer that does not complete the group is only stored with the run; no script is played. The
answer that completes it starts the next slice. The journal has one entry for the whole group.
"""

from collections.abc import Sequence

from gsruntime.play import formats
from gsruntime.play.journal import GroupMember
from gsruntime.values.text import quoted
from gsruntime.world.messages import Message, Prompt
from gsruntime.world.stores import RunStore, StoredRun


def open_prompts(members: Sequence[GroupMember]) -> list[Prompt]:
    return [each.prompt for each in members if each.answer is None]


def with_answer(members: Sequence[GroupMember], prompt_id: str, answer: str) -> list[GroupMember]:
    return [x._replace(answer=answer) if x.prompt.id == prompt_id else x for x in members]


def is_settled(members: Sequence[GroupMember]) -> bool:
    is_won = members[0].question.together == "first" and any(each.answer for each in members)
    return is_won or all(each.answer is not None for each in members)


def answers(members: Sequence[GroupMember]) -> list[str]:
    """Everyone's answers, with the default for each who has not answered."""
    return [x.question.default or "" if x.answer is None else x.answer for x in members]


def withdrawals(members: Sequence[GroupMember]) -> tuple[Message, ...]:
    """Notices for those whose prompts are open although someone has answered first."""
    if members[0].question.together != "first":
        return ()
    if (winner := next((each.prompt.to for each in members if each.answer), None)) is None:
        return ()
    return tuple(
        Message(
            f"{prompt.id}:withdrawn",
            "notice",
            f"Someone else answered {quoted(prompt.text)} first.",
            None,
            prompt.to,
            prompt.context,
        )
        for prompt in open_prompts(members)
        if prompt.to != winner
    )


def member_rows(runs: RunStore, run: StoredRun) -> list[StoredRun]:
    """The rows of a group's prompts. This does not read the run's record, which may be damaged."""
    if run.to is not None:
        return []
    rows = filter(formats.is_member, runs.started_by(run.caller))
    return [row for row in rows if row.id.partition("-")[0] == run.id]
