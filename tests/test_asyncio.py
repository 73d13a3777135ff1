import asyncio
import threading

import pytest

from gsruntime import AnswerError, Limits, Runtime, Source

ASK = Source(
    'gsSayAsChar(CALLER, "a"); gsWait(0); return gsGetChoice(CALLER, "?", ["x", "y"], "y");'
)


def answering(*answers):
    left = list(answers)

    async def ask(prompt):
        return left.pop(0)

    return ask


def test_play_goes_to_the_end_and_asks_again_after_a_refusal(runtime, ada):
    heard = []

    async def say(message):
        heard.append(message)

    ask = answering("Bram", "Flee", "Block")
    run = asyncio.run(runtime.play("combat", ada, ask=ask, say=say, rolls=[10, 5]))
    assert run.variables["damage"] == 3 and list(run.messages) == heard != []


def test_a_slow_answer_gets_the_default_even_beside_a_ticker(world, ada):
    runtime = Runtime(world, limits=Limits(prompt_seconds=1))

    async def main():
        playing = asyncio.create_task(runtime.play(ASK, ada, ask=lambda _: asyncio.sleep(99)))
        while not playing.done():
            await runtime.aio.tick()
        return playing.result()

    run = asyncio.run(main())
    assert (run.value, [each.text for each in run.messages]) == ("y", ["a"])


def test_no_answer_or_only_wrong_ones_leave_the_run_waiting(runtime, ada):
    assert asyncio.run(runtime.play(ASK, ada, ask=answering(None))).status == "waiting"
    with pytest.raises(AnswerError, match="not an option"):
        asyncio.run(runtime.play(ASK, ada, ask=answering(*"z" * 10)))
    assert len(runtime.prompts(ada)) == 2


def test_the_loop_runs_while_a_script_does(runtime, ada):
    loop_ran = threading.Event()

    @runtime.builtin("reads")
    def gsBlock() -> bool:
        return loop_ran.wait(30)

    async def main():
        started = asyncio.create_task(runtime.aio.start(Source("return gsBlock();"), ada))
        await asyncio.sleep(0.05)
        loop_ran.set()
        return await started

    assert asyncio.run(main()).value == 1
