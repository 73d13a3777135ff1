"""The studio's folder: saving, unsaved text, changes from elsewhere, and staying inside."""

import os
import stat
from pathlib import Path

import pytest

from gsruntime import GSError, InputError
from tests.databases import need_module

need_module("nicegui", "studio")

from gsruntime.studio.folder import Conflict, Folder  # noqa: E402

A = Path("a.gs")
FOES = 'record Foe { String Name; Integer HP; } const List<Foe> FOES = gsTable("foes.csv");'


@pytest.fixture
def make(tmp_path):
    """Writes files, and opens the folder as a new server would."""

    def make(files=()):
        for name, content in dict(files).items():
            (path := tmp_path / "game" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Folder(tmp_path / "game", tmp_path / "state")

    return make


def value(folder, name="a.gs"):
    runtime, script, caller = folder.snapshot(Path(name)).game()
    run = runtime.start(script, caller)
    assert not run.error
    return run.value


@pytest.mark.parametrize(
    "before, after",
    [
        (b"a\nb\n", b"a\nx\nb\n"),
        (b"\xef\xbb\xbfa\r\nb\r\n", b"\xef\xbb\xbfa\r\nx\r\nb\r\n"),
        (b"a\r\nb\n", b"a\r\nx\nb\n"),
    ],
)
def test_saving_keeps_line_ends_mark_and_permissions(make, before, after):
    folder = make({A: before})
    (file := folder.root / A).chmod(0o640)
    assert folder.text(A) == "a\nb\n"
    folder.edit(A, "a\nx\nb\n")
    assert (file.read_bytes(), folder.status(A)) == (before, "unsaved")
    folder.save(A)
    assert (file.read_bytes(), folder.status(A)) == (after, "saved")
    assert stat.S_IMODE(file.stat().st_mode) == 0o640
    assert os.listdir(folder.root) == ["a.gs"]


def test_a_failed_save_loses_nothing(make, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    folder = make({A: "old"})
    folder.edit(A, "new")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        folder.save(A)
    assert ((folder.root / A).read_text(), folder.text(A)) == ("old", "new")
    assert os.listdir(folder.root) == ["a.gs"]


def test_unsaved_text_is_private_and_outlasts_the_server_and_the_file(make, tmp_path):
    make({A: "old"}).edit(A, "new")
    assert not any(x.stat().st_mode & 0o077 for x in (tmp_path / "state").rglob("*"))
    (tmp_path / "game" / A).unlink()
    folder = make()
    assert folder.files() == [folder.root / A]
    assert (folder.text(A), folder.status(A)) == ("new", "deleted")
    folder.save(A)
    assert (folder.root / A).read_text() == "new"
    assert not make().is_unsaved(A)


@pytest.mark.parametrize("is_disk_first", [False, True])
def test_changes_on_both_sides_need_a_choice(make, is_disk_first):
    folder = make({A: "old"})
    folder.text(A)
    steps = [lambda: folder.edit(A, "mine"), lambda: (folder.root / A).write_text("theirs")]
    for step in reversed(steps) if is_disk_first else steps:
        step()
    for each in (folder, make()):
        with pytest.raises(Conflict):
            each.save(A)
        assert (each.text(A), (each.root / A).read_text()) == ("mine", "theirs")
    folder.save(A, overwrite=True)
    assert (folder.root / A).read_text() == "mine"


def test_listeners_hear_of_changes_on_disk(make):
    folder, heard = make({A: "old", "b.gs": ""}), []
    folder.listen(lambda path: heard.append(path.name))
    make({A: "newer", "c.csv": ""})
    (folder.root / "b.gs").unlink()
    folder.rescan()
    assert (heard, folder.text(A)) == (["a.gs", "b.gs", "c.csv"], "newer")


def test_two_pages_keep_each_others_edits(make):
    folder = make({A: "one\ntwo\n"})
    folder.edit(A, "ONE\ntwo\n", seen="one\ntwo\n")
    folder.edit(A, "one\ntwo\nthree\n", seen="one\ntwo\n")
    with pytest.raises(Conflict):
        folder.edit(A, "1\ntwo\n", seen="one\ntwo\n")
    assert folder.text(A) == "ONE\ntwo\nthree\n"


def test_a_snapshot_runs_unsaved_modules_and_tables(make):
    table = b"Name,HP,Note\r\nOrc,5,keep\r\n"
    script = f"import rules; {FOES} return rules.bonus() + FOES[0].HP;"
    folder = make({A: script, "rules.gs": "Integer bonus() { return 1; }", "foes.csv": table})
    assert value(folder) == 6
    folder.edit(Path("rules.gs"), "Integer bonus() { return 100; }")
    folder.edit_cells(Path("foes.csv"), {(2, 1): 7})
    assert (folder.root / "foes.csv").read_bytes() == table
    (folder.root / "rules.gs").unlink()
    assert value(folder) == 107
    folder.save(Path("foes.csv"))
    assert (folder.root / "foes.csv").read_bytes() == table.replace(b"5", b"7")


def test_the_world_is_the_nearest_and_a_broken_one_is_an_error(make):
    script = 'return "" + CALLER;'
    worlds = {
        "all.toml": "[characters.Outer]",
        "in/a.toml": "x = 1",
        "own/b.toml": "[characters.Own]",
    }
    folder = make({"in/a.gs": script, "own/a.gs": script} | worlds)
    assert (value(folder, "in/a.gs"), value(folder, "own/a.gs")) == ("Outer", "Own")
    with pytest.raises(InputError, match="not valid TOML"):
        value(make({"own/b.toml": "[characters.Own"}), "own/a.gs")


@pytest.mark.parametrize("name", ["../out/secret.gs", "link.gs", "linked/secret.gs", "loop.gs"])
def test_nothing_outside_is_listed_read_or_written(make, tmp_path, name):
    root = make({A: "", "../out/secret.gs": "return 42;"}).root
    (root / "link.gs").symlink_to(secret := tmp_path / "out/secret.gs")
    (root / "linked").symlink_to(tmp_path / "out")
    (root / "loop.gs").symlink_to(root / "loop.gs")
    folder, path = make(), Path(name)
    assert folder.files() == [root / A]
    for attempt in (
        lambda: folder.text(path),
        lambda: folder.edit(path, "x"),
        lambda: folder.edit_cells(path, {}),
        lambda: folder.create(path, "x"),
        lambda: folder.snapshot(path).game(),
    ):
        with pytest.raises(InputError):
            attempt()
    assert secret.read_text() == "return 42;"


def test_a_file_that_becomes_a_link_is_not_written_through(make, tmp_path):
    folder = make({A: "old", "../secret.gs": "old"})
    folder.edit(A, "new")
    (folder.root / A).unlink()
    (folder.root / A).symlink_to(tmp_path / "secret.gs")
    with pytest.raises(InputError, match="leads out"):
        folder.save(A, overwrite=True)
    assert (tmp_path / "secret.gs").read_text() == "old"


@pytest.mark.parametrize(
    "script, link",
    [("import m; return 1;", "m.gs"), (FOES, "foes.csv"), ("", "world.toml")],
)
def test_a_script_reads_nothing_through_a_link(make, tmp_path, script, link):
    folder = make({A: script, "../secret": "hidden words"})
    (folder.root / link).symlink_to(tmp_path / "secret")
    with pytest.raises(GSError, match="leads out") as refused:
        value(folder)
    assert "hidden" not in str(refused.value)
