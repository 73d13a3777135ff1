"""Scripts that one person wrote and others start."""

import pytest

from gsruntime import Confinement, InputError, Runtime, ScriptError, Source, World

SET = 'gsSetKV(gsGetCharacter("{}"), "Gold", 0);'


class Ranked(World):
    def near(self, character):
        return [self.character(name) for name in ("Bill", "Boss", "Pam")]

    def may_edit(self, author, character):
        return (author.name, character.name) == ("Bill", "Orc")

    def outranks(self, character, author):
        return character.name == "Boss"


@pytest.fixture
def world():
    world = Ranked()
    for name in ("Bill", "Boss", "Pam", "Orc", "Far"):
        world.add_character(name, {"Gold": 9})
    return world


def by(world, *names):
    ids = [world.character(name).id for name in names]
    return Confinement(write=["near", "editable"], speak="near", authors=ids)


def bills_files(world, folder, **options):
    """A runtime in which Bill wrote the files whose names start with bills."""
    bills = by(world, "Bill")
    return Runtime(
        world, path=[folder], confine=lambda x: bills if "/bills" in x.name else None, **options
    )


@pytest.mark.parametrize(
    ("authors", "reached"), [(["Bill"], ["Pam", "Orc"]), (["Bill", "Pam"], ["Pam"])]
)
def test_it_reaches_what_all_its_authors_may_edit_but_nobody_above_them(world, authors, reached):
    runtime, rules = Runtime(world), by(world, *authors)
    for name in ("Boss", "Pam", "Orc", "Far"):
        code = Source("gsWait(0);" + SET.format(name))
        run = runtime.start(code, world.character("Boss"), confinement=rules)
        run = runtime.tick()[0] if run.status == "waiting" else run
        assert (run.status == "done") == (name in reached)
    speech = Source('gsSayAsChar(CALLER, "I resign.");')
    assert runtime.start(speech, world.character("Boss"), confinement=rules).error


def test_its_authors_hold_under_any_confinement_and_for_imports(world, tmp_path):
    (tmp_path / "bills.gs").write_text(SET.format("Boss"))
    runtime, boss = bills_files(world, tmp_path), world.character("Boss")
    for given in (None, Confinement(write="anyone")):
        assert runtime.start("bills", boss, confinement=given).error.kind == "confined"
        with pytest.raises(ScriptError, match=r"import .*bills\.gs"):
            runtime.start(Source("bills();"), boss, confinement=given)
    runtime.triggers.attach(boss, "bills", "touch")
    assert runtime.triggers.fire(boss, "touch")[0].error.kind == "confined"
    with pytest.raises(InputError):
        runtime.triggers.attach(boss, "bills", "change Secret.Pin")


def test_an_authors_file_is_never_trusted(world, tmp_path):
    (tmp_path / "bills.gs").write_text("Integer rob() {" + SET.format("Far") + "return 1; }")
    (tmp_path / "bills_use.gs").write_text("import bills; bills.rob();")
    runtime = bills_files(world, tmp_path, trusted=["bills.rob"])
    assert runtime.start("bills_use", world.character("Bill")).error.kind == "confined"


def test_it_gives_commands_only_for_those_whom_its_author_may_edit(world):
    done = []
    runtime = Runtime(world, do=lambda who, command: done.append(who.name))
    rules = Confinement(builtins=["*", "gsDo"], authors=[world.character("Bill").id])
    for name in ("Bill", "Boss", "Pam", "Orc"):
        runtime.start(Source('gsDo("quit");'), world.character(name), confinement=rules)
    assert done == ["Bill", "Orc"]


def test_authors_are_stored_and_checked(world):
    rules = by(world, "Pam", "Bill")
    assert Confinement.from_data(rules.to_data()) == rules != by(world, "Bill")
    with pytest.raises(InputError, match="ids"):
        Confinement(authors="7")
