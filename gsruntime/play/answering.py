"""Finds the run that waits on a prompt, checks an answer, and has the engine go on with it."""

from attrs import evolve

from gsruntime.language.builtins.question import Question
from gsruntime.language.loading.programs import LoadedProgram
from gsruntime.play import formats, groups
from gsruntime.play.engine import GONE, Engine, MovedOn, answered, new_luck
from gsruntime.play.history import History
from gsruntime.play.results import Answerer, Run, wait_on
from gsruntime.values.errors import AnswerError
from gsruntime.values.kinds import Character, Value
from gsruntime.world.messages import Prompt
from gsruntime.world.store import StoredRun


def _answered_in_time(history: History, answer: Value) -> History:
    """A player brings this replay about, so it is not held against the clock's allowance."""
    if history.checkpoints:
        *earlier, last = history.checkpoints
        before = earlier[-1].spent.replay_steps if earlier else 0
        if last.spent.replay_steps > before:
            last = last._replace(spent=last.spent._replace(replay_steps=before))
            history.checkpoints = [*earlier, last]
    return answered(history, answer)


def open_prompt(engine: Engine, prompt_id: str) -> Prompt | None:
    stored = engine.stored(prompt_id.partition("-")[0])
    prompt = formats.prompt_of(stored) if stored else None
    if stored and prompt and prompt.together:
        waiting = groups.open_prompts(formats.restore(stored)[0].members)
        return next((each for each in waiting if each.id == prompt_id), None)
    return prompt if prompt and prompt.id == prompt_id else None


def waiting_at(engine: Engine, prompt: Prompt) -> tuple[LoadedProgram, History]:
    """Raises AnswerError unless the prompt is open."""
    if prompt.to is None:
        raise AnswerError(GONE)
    stored, history, _ = _open_to(engine, prompt.to, prompt.id)
    return engine.program(stored), history


def answer(
    engine: Engine,
    prompt_id: str,
    given: str | Character,
    by: Character,
    npc: Answerer | None,
    abbreviated: bool = False,
) -> Run:
    drafts = engine.adapter.drafts
    luck = new_luck() if drafts else None

    def attempt() -> Run:
        stored, history, question = _open_to(engine, by, prompt_id)
        loaded, history.luck = engine.program(stored), luck
        answer = question.accept(given, engine.adapter, loaded.environment.limits, abbreviated)
        if history.members:
            return _answer_member(engine, loaded, stored, history, prompt_id, str(answer), npc)
        if isinstance(answer, Character) and not engine.adapter.host.find(id=answer.id):
            raise AnswerError(f"{answer} is no longer in the game.")
        return engine.play_and_commit(loaded, _answered_in_time(history, answer), npc, stored)

    while True:
        try:
            return drafts.run(attempt) if drafts else attempt()
        except MovedOn:
            # If another of a group was answered meanwhile, this prompt may still be open.
            continue


def _open_to(engine: Engine, by: Character, prompt_id: str) -> tuple[StoredRun, History, Question]:
    stored = engine.stored(prompt_id.partition("-")[0])
    if stored is None:
        raise AnswerError(GONE)
    history, prompt = formats.restore(stored)
    question = None if history.members else history.waits_on
    for each in history.members:
        if each.prompt.id == prompt_id and each.answer is None:
            prompt, question = each.prompt, each.question
    if prompt.id != prompt_id or question is None:
        raise AnswerError(GONE)
    if prompt.to is None or prompt.to.id != by.id:
        raise AnswerError("That question is not yours to answer.")
    if engine.adapter.now() >= prompt.deadline:
        raise AnswerError("The time to answer that has run out.")
    return stored, history, question


def _answer_member(
    engine: Engine,
    loaded: LoadedProgram,
    stored: StoredRun,
    history: History,
    prompt_id: str,
    answer: str,
    npc: Answerer | None,
) -> Run:
    members = history.members = groups.with_answer(history.members, prompt_id, answer)
    if groups.is_settled(members):
        history = _answered_in_time(history, groups.answers(members))
        return engine.play_and_commit(loaded, history, npc, stored)
    row = formats.store(history, stored.program, members[0].prompt, members[0].question)
    with engine.adapter.transaction():
        engine.check_still_waiting(stored)
        engine.adapter.runs.remove(prompt_id)
        engine.adapter.runs.remove(stored.id)
        engine.adapter.runs.save(row, loaded.pinned)
    run = Run(stored.id, loaded.program.warnings)
    wait_on(run, groups.open_prompts(members))
    run._variables = lambda: engine.replay(loaded, evolve(history))()
    return run
