"""The studio's screen: its list of files, address, theme, keys, gallery and command."""

import socket
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from gsruntime.studio.address import Address
from tests.databases import need_module

GAME = {
    "axe.gs": "const Integer BONUS = 1;\nreturn 1d6 + BONUS;\n",
    "bow.gs": "return 1d8;\n",
    "gone.gs": "return 1d4;\n",
    "data/units.csv": "name,hp\nKnight,10\n",
    "<b>bold.gs": "return 1;\n",
}
CHART = "[data-part=odds] .frame[data-state=done] :is(canvas, svg)"


@pytest.fixture(scope="module")
def running(start_module_studio):
    return start_module_studio(GAME)


@pytest.fixture
def studio(running):
    yield running
    running.close_pages()
    running.check()


def file(page, name):
    return page.locator(".file", has_text=name)


def expect_view(page, name, tab):
    expect(file(page, name)).to_have_attribute("aria-current", "true")
    expect(page.get_by_role("tab", name=tab, exact=True)).to_have_attribute("aria-selected", "true")


def test_reload_and_back_keep_the_file_and_the_view(studio):
    page = studio.open(file="axe.gs")
    file(page, "bow.gs").click()
    page.wait_for_url("**file=bow.gs*")
    page.get_by_role("tab", name="Tests").click()
    page.wait_for_url("**view=tests*")
    page.go_back()
    expect_view(page, "bow.gs", "Odds")
    page.reload()
    page.wait_for_selector(".studio[data-ready]")
    expect_view(page, "bow.gs", "Odds")
    expect(page.locator(".cm-content")).to_contain_text("1d8")
    page.go_back()
    expect_view(page, "axe.gs", "Odds")
    expect(page.locator(".cm-content")).to_contain_text("BONUS")


def test_keys_theme_and_a_table_that_leaves_the_script_in_place(studio):
    page = studio.open(file="axe.gs", dark=True)
    expect(file(page, "<b>bold.gs")).to_be_visible()
    expect(page.locator("body")).to_have_css("background-color", "rgb(21, 25, 30)")
    page.get_by_label("Light or dark").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    page.reload()
    page.wait_for_selector(".studio[data-ready]")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    file(page, "axe.gs").focus()
    for key in ("ArrowDown", "Enter", "Alt+5"):
        page.keyboard.press(key)
    expect_view(page, "bow.gs", "Tests")
    file(page, "units.csv").click()
    expect_view(page, "units.csv", "Tests")
    expect(page.locator(".file.is-asked")).to_contain_text("bow.gs")


def test_a_deleted_file_and_a_wrong_address_get_plain_messages(studio):
    page = studio.open(file="gone.gs")
    page.wait_for_selector(CHART)
    (studio.folder / "gone.gs").unlink()
    expect(page.locator(".middle")).to_contain_text("gone.gs is not in this folder")
    expect(page.get_by_text("There is no gone.gs to ask about.")).to_be_visible()
    file(page, "bow.gs").click()
    page.wait_for_selector(CHART)
    page = studio.open(file="../nowhere.gs", view="nothing", set="[")
    expect(page.get_by_text("nowhere.gs is not in this folder")).to_be_visible()


def test_a_first_script_in_an_empty_folder(start_studio):
    studio = start_studio({})
    page = studio.open()
    expect(page.get_by_text("This folder has no scripts yet.")).to_be_visible()

    def create(name):
        page.get_by_role("dialog").get_by_label("Name").fill(name)
        page.get_by_role("button", name="Create").click()

    page.get_by_label("New script").click()
    create("fire bolt")
    expect(page.get_by_text("Use letters, digits and _")).to_be_visible()
    create("bolt")
    page.wait_for_selector(CHART)
    page.get_by_label("New script").click()
    create("bolt.gs")
    expect(page.get_by_text("There is already a bolt.gs.")).to_be_visible()
    assert [path.name for path in studio.folder.iterdir()] == ["bolt.gs"]


def test_the_gallery_opens_on_a_chart_with_a_slider(start_studio):
    page = start_studio().open()
    page.wait_for_selector(CHART)
    expect(page.get_by_role("slider").first).to_be_visible()
    games = ["combat", "encounter", "giant", "pixel_dungeon", "roster", "twin_strike"]
    expect(page.locator(".file-group")).to_have_text(games)
    file(page, "combat.gs").click()
    expect(page.locator("[data-part=odds] table")).to_contain_text("Dodge")


def test_the_gallery_keeps_edits_and_restores_a_deleted_game(tmp_path, monkeypatch):
    from gsruntime.studio.gallery import copy_gallery

    monkeypatch.setattr("click.get_app_dir", lambda name: tmp_path)
    gallery = copy_gallery()
    (gallery / "roster/duel.gs").write_text("return 1;")
    (gallery / "giant").rename(gallery / "mine")
    copy_gallery()
    assert (gallery / "roster/duel.gs").read_text() == "return 1;"
    assert (gallery / "giant/giant.gs").read_text() == (gallery / "mine/giant.gs").read_text()


def test_the_gallerys_comments_name_no_path_of_the_clone(tmp_path, monkeypatch):
    from gsruntime.studio.gallery import copy_gallery

    monkeypatch.setattr("click.get_app_dir", lambda name: tmp_path)
    texts = "".join(path.read_text() for path in copy_gallery().glob("*/*.gs"))
    assert "gsr run gnoll.gs" in texts and "scripts/" not in texts


def test_an_address_survives_being_written_and_read():
    address = Address("a b&c.csv", "d/é.gs", "play", {"A": "x=1", "B": 2.5}, {"seed": "3"})
    assert Address.parse(str(address)) == address


def gsr(*words, before="pass"):
    program = f"import sys; {before}; from gsruntime.cli import main; main()"
    command = [sys.executable, "-c", program, "studio", *map(str, words), "--no-browser"]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def test_a_missing_extra_and_a_taken_port_get_plain_errors(tmp_path):
    need_module("nicegui", "studio")
    done = gsr(tmp_path, before="sys.modules['nicegui'] = None")
    assert done.returncode == 2 and 'pip install "gsruntime[studio]"' in done.stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = gsr(tmp_path, "--port", taken.getsockname()[1])
    assert done.returncode == 2 and "Try another --port." in done.stderr


def test_the_server_starts_without_the_libraries_that_only_workers_need():
    need_module("nicegui", "studio")
    code = "import sys, gsruntime.studio.server, gsruntime.studio.page; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "gsruntime.studio.layout" in loaded
    assert not {"numpy", "scipy", "wasmtime", "matplotlib"} & set(loaded)
