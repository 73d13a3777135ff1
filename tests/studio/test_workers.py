"""The studio's worker processes."""

import asyncio
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import wraps
from pathlib import Path

import pytest

from tests.databases import need_module
from tests.studio import questions

need_module("nicegui", "studio")

import psutil  # noqa: E402

from gsruntime.studio.answering import QuestionFailed  # noqa: E402
from gsruntime.studio.folder import Folder  # noqa: E402
from gsruntime.studio.workers import Workers  # noqa: E402


@pytest.fixture(scope="module")
def workers():
    workers = Workers(most=1)
    yield workers
    workers.close()


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """A busy machine must not make an interrupted worker look deaf."""
    monkeypatch.setattr("gsruntime.studio.workers._SECONDS_TO_STOP", 60)


def in_a_loop(test):
    @wraps(test)
    def run(**fixtures):
        # Playwright may have a loop of its own running in this thread.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, asyncio.wait_for(test(**fixtures), 120)).result()

    return run


async def answers(updates):
    return [each async for each in updates]


def wait_until_gone(process):
    deadline = time.monotonic() + 60
    with suppress(psutil.NoSuchProcess):
        while process.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.02)


@pytest.mark.parametrize("question, is_kept", [("endless_script", True), ("deaf", False)])
@in_a_loop
async def test_a_newer_question_interrupts_the_older_or_else_kills_it(
    workers, monkeypatch, question, is_kept
):
    if not is_kept:
        monkeypatch.setattr("gsruntime.studio.workers._SECONDS_TO_STOP", 0.2)
    older = workers.ask("odds", getattr(questions, question))
    pid = await anext(older)
    assert (await answers(workers.ask("odds", questions.pid)) == [pid]) == is_kept
    assert await answers(older) == []
    assert psutil.pid_exists(pid) == is_kept


@in_a_loop
async def test_updates_that_were_on_their_way_are_dropped(workers):
    older = workers.ask("odds", questions.count)
    assert [await anext(older) for _ in range(30)] == [*range(30)]
    assert len(await answers(workers.ask("odds", questions.pid))) == 1
    assert await answers(older) == []


@in_a_loop
async def test_a_burst_of_questions_keeps_the_worker(workers):
    before = await answers(workers.ask("odds", questions.pid))
    tasks = []
    for pause in range(40):
        tasks.append(asyncio.create_task(answers(workers.ask("odds", questions.endless_script))))
        await asyncio.sleep(pause / 1000)
    assert await answers(workers.ask("odds", questions.pid)) == before
    await asyncio.gather(*tasks)


@in_a_loop
async def test_a_killed_worker_is_reported_and_replaced(workers):
    updates = workers.ask("odds", questions.endless_script)
    psutil.Process(pid := await anext(updates)).kill()
    with pytest.raises(QuestionFailed, match="stopped unexpectedly"):
        await anext(updates)
    assert await answers(workers.ask("odds", questions.pid)) != [pid]


@in_a_loop
async def test_memory_is_bounded():
    workers = Workers(memory=300 << 20)
    with pytest.raises(QuestionFailed, match="more than 300 MB"):
        await answers(workers.ask("odds", questions.greedy))
    workers.close()


@in_a_loop
async def test_an_error_names_the_unsaved_module(workers, tmp_path):
    (tmp_path / "a.gs").write_text("import rules; return rules.hit();")
    (tmp_path / "rules.gs").write_text("Integer hit() { return 1; }")
    folder = Folder(tmp_path, tmp_path / ".state")
    folder.edit(Path("rules.gs"), "Integer hit() {\n return miss; }")
    with pytest.raises(QuestionFailed, match=r"^rules\.gs:2:") as failed:
        await answers(workers.ask("odds", questions.odds, folder.snapshot(Path("a.gs"))))
    assert (failed.value.path, failed.value.line) == (tmp_path / "rules.gs", 2)


@in_a_loop
async def test_a_silent_worker_is_stopped():
    workers = Workers(seconds=0.5)
    with pytest.raises(QuestionFailed, match=r"no answer in 0\.5 seconds"):
        await answers(workers.ask("odds", questions.deaf))
    workers.close()


@in_a_loop
async def test_an_endless_question_does_not_hold_up_another_channel():
    workers = Workers(most=2)
    endless = workers.ask("odds", questions.endless_script)
    pids = [await anext(endless), *await answers(workers.ask("play", questions.pid))]
    workers.close()
    assert len(set(pids)) == 2
    assert not any(map(psutil.pid_exists, pids))


def test_a_busy_worker_does_not_outlive_a_killed_server():
    program = """
import asyncio
from gsruntime.studio.workers import Workers
from tests.studio.questions import holds_the_interpreter
async def main():
    async for pid in Workers().ask(0, holds_the_interpreter):
        await asyncio.sleep(0.3)
        print(pid, flush=True)
asyncio.run(main())
"""
    root = Path(__file__).parents[2]
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, cwd=root) as it:
        worker = psutil.Process(int(it.stdout.readline()))
        it.kill()
    wait_until_gone(worker)
