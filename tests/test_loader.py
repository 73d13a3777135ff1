import pytest

from gsruntime import InputError, Runtime, ScriptError, Source, World


class Shelf(dict):
    __call__ = dict.get
    names = dict.keys


def module(number):
    return f"Integer which() {{ return {number}; }}"


def game(scripts, **options):
    world = World().load_sample()
    return Runtime(world, loader=scripts, **options), world.character("Ada")


USES_RULES = "import rules; return rules.which();"


def test_scripts_import_each_other_and_an_edit_is_seen_at_once():
    scripts = Shelf(main=USES_RULES, rules=module(1))
    runtime, alice = game(scripts)
    assert runtime.start("main", alice).value == 1
    scripts["rules"] = "\ufeff" + module(2) + "\r\n"
    assert runtime.start("main", alice).value == 2 == runtime.odds("main").mean
    assert runtime.scripts(stdlib=False) == ["main", "rules"]
    del scripts["rules"]
    with pytest.raises(ScriptError, match="no module rules"):
        runtime.start("main", alice)
    with pytest.raises(InputError, match="Did you mean main"):
        runtime.start("mainn", alice)


def test_the_path_comes_first_and_the_standard_library_last(tmp_path):
    runtime, _ = game({"rules": module(1), "combat": module(3)}.get, path=tmp_path)
    assert (runtime.call("rules.which"), runtime.call("combat.which")) == (1, 3)
    (tmp_path / "rules.gs").write_text(module(2))
    assert runtime.call("rules.which") == 2
    assert not runtime.check("pixeldungeon"), "the library keeps its own combat"


def test_internal_modules_cannot_be_replaced():
    scripts = Shelf(_commands="broken", _roller="broken", _own=module(4))
    scripts |= {"ada/_commands": "broken", "ada/a": "import _commands;", "stdlib/_x": "return 1;"}
    runtime, alice = game(scripts)
    assert runtime.source("_roller").name == "stdlib/_roller.gs"
    assert runtime.start("ada/a", alice).status == "done"
    assert runtime.call("_own.which") == 4
    with pytest.raises(InputError, match="no script"):
        runtime.source("stdlib/_x")
    scripts["named"] = Source("", "stdlib/_named.gs")
    assert not runtime.source("named").internal


def test_a_players_module_is_seen_only_from_their_own_folder():
    scripts = Shelf(rules=module(1), staff="import rules; Integer f() { return rules.which(); }")
    scripts |= {"p/7/rules": module(7), "p/7/combat": "broken", "p/7/a": USES_RULES}
    scripts |= {
        "p/8/a": USES_RULES,
        "p/7/b": "import staff; import pixeldungeon; return staff.f();",
    }
    runtime, alice = game(scripts)
    assert [runtime.start(x, alice).value for x in ("p/7/a", "p/8/a", "p/7/b")] == [7, 1, 1]
    assert runtime.scripts(stdlib=False) == ["rules", "staff"]
    scripts["p/8/rules"] = "import rules; Integer which() { return rules.which() + 80; }"
    assert runtime.start("p/8/a", alice).value == 81


@pytest.mark.parametrize("name", ["../a", "/a", "a/../b", "a//b", "a/", "a\\b", "a/b.gs", "a\0/b"])
def test_the_loader_is_never_given_a_path(name):
    asked = []
    with pytest.raises(InputError, match="no script"):
        game(asked.append)[0].source(name)
    assert not asked


def test_a_waiting_run_keeps_the_text_that_it_started_with():
    ask = 'import rules; gsGetText(CALLER, "?"); return rules.which();'
    runtime, alice = game(Shelf({"ada/ask": ask, "ada/rules": module(1)}))
    prompt = runtime.start("ada/ask", alice).prompt
    assert Runtime(runtime.host).answer(prompt.id, "x", alice).value == 1


def test_a_wrong_loader_is_named():
    with pytest.raises(InputError, match="must be a function"):
        game({})
    with pytest.raises(InputError, match="gave int for a"):
        game(lambda name: 7)[0].source("a")
    assert game(lambda name: b"return 1;")[0].source("a").text == "return 1;"
    assert game(lambda name: " " * 10**7)[0].check("a")[0].kind == "limit"
