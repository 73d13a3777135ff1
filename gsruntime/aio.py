"""The parts of `runtime.aio`, and `Runtime.play`. Scripts run in threads, off the event loop."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from gsruntime.bridge import in_thread
from gsruntime.play.engine import Engine
from gsruntime.play.journal import new_run_id
from gsruntime.play.log_reader import RunLog
from gsruntime.play.results import Change, Run, wait_on
from gsruntime.play.triggers import Triggers
from gsruntime.play.waiting import answer, expire, open_prompt
from gsruntime.values.errors import AnswerError, Problem
from gsruntime.values.kinds import Character
from gsruntime.world.messages import Event, Message, Prompt

P = ParamSpec("P")
T = TypeVar("T")
Ask = Callable[[Prompt], Awaitable[str | Character | None]]

# A program that gives one wrong answer would otherwise give it until the deadline.
_MOST_REFUSALS = 10


def threaded(function: Callable[P, T]) -> Callable[P, Coroutine[Any, Any, T]]:
    @wraps(function)
    async def call(*arguments: P.args, **options: P.kwargs) -> T:
        return await in_thread(function, *arguments, **options)

    return call


class AsyncLog:
    def __init__(self, log: RunLog) -> None:
        self.slices, self.top = threaded(log.slices), threaded(log.top)
        self.trace, self.undo = threaded(log.trace), threaded(log.undo)


class AsyncTriggers:
    def __init__(self, triggers: Triggers) -> None:
        self.attach, self.detach = threaded(triggers.attach), threaded(triggers.detach)
        self.before, self.before_all = threaded(triggers.before), threaded(triggers.before_all)
        self.before_near = threaded(triggers.before_near)
        self.fire, self.fire_near = threaded(triggers.fire), threaded(triggers.fire_near)
        self.of = threaded(triggers.of)


async def play(
    engine: Engine,
    start: Callable[..., Run],
    ask: Ask,
    say: Callable[[Message], Awaitable[object]] | None,
) -> Run:
    """The body of `Runtime.play`: start a run, and answer its prompts with `ask` until it ends."""
    said: list[Message] = []
    events: list[Event] = []
    rearranged: list[Change] = []
    debug: list[Problem] = []
    triggered: list[Run] = []
    # Mark the run before it starts, or a tick could handle its first deadline instead.
    engine.attended.add(run_id := new_run_id())
    try:
        run = await in_thread(start, _run_id=run_id)
        while True:
            said += run.messages
            events += run.events
            rearranged += run.rearranged
            debug += run.debug
            triggered += run.triggered
            if say:
                for each in (run, *run.triggered):
                    for message in (*each.messages, *each.notices):
                        await say(message)
            following = await _go_on(engine, run, ask) if run.prompt else None
            if following is None:
                run.messages, run.events, run.debug = tuple(said), tuple(events), tuple(debug)
                run.triggered, run.rearranged = tuple(triggered), tuple(rearranged)
                return run
            run = following
    finally:
        engine.attended.discard(run_id)


async def _go_on(engine: Engine, run: Run, ask: Ask) -> Run | None:
    """Ask all the open prompts at once, and return the next slice.

    Return None if `ask` leaves them unanswered. `run` then has the prompts that still wait.
    """
    prompts = run.prompts
    if prompts[0].to is None:
        await asyncio.sleep(prompts[0].deadline - engine.adapter.now())
        return await in_thread(expire, engine, prompts[0])
    asking = {asyncio.ensure_future(ask(prompt)): prompt for prompt in prompts}
    refusals = Counter[str]()
    try:
        while (seconds := prompts[0].deadline - engine.adapter.now()) > 0:
            if not asking:
                return None
            done, _ = await asyncio.wait(asking, timeout=seconds, return_when="FIRST_COMPLETED")
            if not done:
                break
            prompt = asking.pop(task := next(each for each in asking if each in done))
            if (given := task.result()) is None or prompt.to is None:
                continue
            try:
                latest = await in_thread(answer, engine, prompt.id, given, prompt.to, None)
            except AnswerError:
                refusals[prompt.id] += 1
                is_open = await in_thread(open_prompt, engine, prompt.id)
                if refusals[prompt.id] == _MOST_REFUSALS or not is_open:
                    raise
                asking[asyncio.ensure_future(ask(prompt))] = prompt
                continue
            if not latest.prompt or latest.prompt not in prompts:
                return latest
            wait_on(run, latest.prompts)
    finally:
        for task in asking:
            task.cancel()
        await asyncio.gather(*asking, return_exceptions=True)
    return await in_thread(expire, engine, run.prompts[0])
