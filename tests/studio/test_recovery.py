"""The page goes on working, and keeps its text, whatever happens to a worker or the server."""

import os
import time
from contextlib import suppress

import pytest

expect = pytest.importorskip("playwright.sync_api").expect
psutil = pytest.importorskip("psutil")

# Each play of it runs to the step limit.
ENDLESS = "Integer n = 1d1000; while (true) n += 1d6; return n;"


@pytest.fixture(scope="module")
def running(start_module_studio):
    return start_module_studio({f"{x}.gs": "return 1d6;" for x in ("a", "b", "c", "d")})


@pytest.fixture
def studio(running):
    yield running
    running.close_pages()
    running.check()


def write(page, text):
    page.locator(".cm-content:visible").click()
    page.keyboard.press("Control+a")
    page.keyboard.insert_text(text)


def expect_mean(page, mean):
    expect(page.locator(".frame[data-state=done] [data-figure=Mean]")).to_contain_text(mean)


def opened_by_a_reader(pipe):
    for _ in range(1200):
        with suppress(OSError):
            return open(os.open(pipe, os.O_WRONLY | os.O_NONBLOCK), "w")
        time.sleep(0.05)
    raise AssertionError("No worker read the pipe.")


def workers(studio):
    children = psutil.Process(studio.process.pid).children()
    return [each for each in children if "--multiprocessing-fork" in each.cmdline()]


def test_an_endless_script_or_a_dead_worker_does_not_stop_the_page(studio):
    page = studio.open(file="a.gs", view="odds")
    expect_mean(page, "3.5")
    write(page, ENDLESS)
    expect(page.locator(".file-state:visible")).to_have_text("Unsaved")
    write(page, "return 1d4;")
    expect_mean(page, "2.5")

    # A worker that imports a pipe waits for it, and so is sure to be busy when it is killed.
    os.mkfifo(pipe := studio.folder / "slow.gs")
    write(page, "import slow; return 1;")
    with opened_by_a_reader(pipe):
        for worker in workers(studio):
            worker.kill()
        expect(page.locator(".frame-error")).to_contain_text("stopped unexpectedly")
    pipe.unlink()
    write(page, "return 1d10;")
    expect_mean(page, "5.5")


def test_a_second_tab_follows_the_first(studio):
    first, second = studio.open(file="b.gs"), studio.open(file="b.gs")
    write(first, "return 1d4;")
    expect(second.locator(".cm-content:visible")).to_have_text("return 1d4;")
    write(second, "return 1d8;")
    expect_mean(first, "4.5")


def test_a_module_that_links_outside_is_not_read(studio, tmp_path):
    (tmp_path / "secret").write_text("Integer hidden() { return 1; }")
    (studio.folder / "linked.gs").symlink_to(tmp_path / "secret")
    page = studio.open(file="c.gs", view="odds")
    write(page, "import linked; return linked.hiden();")
    expect(page.locator(".frame-error")).to_contain_text("leads out")
    expect(page.get_by_text("leads out")).to_have_count(2)
    assert "hidden()" not in page.content()


def test_unsaved_text_outlasts_a_killed_server_and_its_workers_do_not(studio):
    page = studio.open(file="d.gs", view="odds")
    write(page, "return 1d20;")
    expect_mean(page, "10.5")
    old = workers(studio)
    studio.close_pages()
    studio.process.kill()
    studio.restart()
    page = studio.open(file="d.gs", view="odds")
    expect(page.locator(".cm-content:visible")).to_have_text("return 1d20;")
    expect_mean(page, "10.5")
    assert (studio.folder / "d.gs").read_text() == "return 1d6;"
    assert old
    assert not any(x.is_running() and x.status() != psutil.STATUS_ZOMBIE for x in old)
