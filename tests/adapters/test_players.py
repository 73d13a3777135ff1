"""What the arena, Evennia and Discord share."""

import pytest

from gsruntime import AnswerError, Runtime, Source
from gsruntime.adapters import players, words
from gsruntime.adapters.serving import ServerRuntime

SCRIPTS = {
    "shop": """String what = gsGetChoice(CALLER, "Do?", ["Buy", "Browse", "Sell"]);
        String item = gsGetChoice(CALLER, "Which?", ["Healing potion", "Long sword"]);
        return what + "/" + item + "/" + gsGetText(CALLER, "Note?");""",
    "hit": 'return gsGetChoice(CALLER, "Whom?", ["Old Tom", "Old Meg", "O\'Hara"]);',
    "shout": '// Not ARGS.\nreturn gsGetText(CALLER, "ARGS");',
    "name": 'return gsGetText(CALLER, "First?") + "/" + gsGetText(CALLER, "Last?");',
    "echo": 'return gsJoin(ARGS, "/");',
    "holes": 'return $"{ARGS}";',
    "relay": "return echo();",
    "own": 'String ARGS = gsGetText(CALLER, "What?"); return ARGS;',
    "mixed": 'String own(String ARGS) { return ARGS; } return own(gsJoin(ARGS, "/"));',
    "typed": 'List<String> ARGS = ["What?"]; return gsGetText(CALLER, ARGS[0]);',
    "shadow": 'String echo() { return gsGetText(CALLER, "What?"); } return echo();',
    "quiet": 'gsDebug("7"); gsGetText(CALLER, "Well?"); gsDebug(8); gsWait(1); gsDebug(9);',
}


@pytest.fixture
def server(world, tmp_path, clock):
    for name, text in SCRIPTS.items():
        (tmp_path / f"{name}.gs").write_text(text)
    return ServerRuntime(world, path=[tmp_path], clock=clock, npc=lambda _: None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('  a  "b c"\td ', ["a", "b c", "d"]),
        ("“b c” ‘d e’ 'f g' „h i“", ["b c", "d e", "f g", "h i"]),
        ("O'Hara D’Arcy's 6\" 'tis", ["O'Hara", "D’Arcy's", '6"', "'tis"]),
        ("'Tom's axe' \"the dogs' bone\"", ["Tom's axe", "the dogs' bone"]),
        ('"" "open a\\b', ["", '"open', "a\\b"]),
    ],
)
def test_words_as_people_type_them(text, expected):
    assert words.split(text) == expected


@pytest.mark.parametrize(
    ("line", "reply"),
    [
        ("shop bu pot 2", "Buy/Healing potion/2"),
        ("shop sell “long sword” it's  too blunt", "Sell/Long sword/it's  too blunt"),
        ("hit Old Tom", "Old Tom"),
        ('hit "old m"', "Old Meg"),
        ("hit o’hara", "O'Hara"),
        ("hit tom hard", 'Old Tom\nNo prompt took "hard".'),
        ("shout hello  there", "hello  there"),
        ('shout "Hi," she said', '"Hi," she said'),
        ('name "Old Tom" the Third', "Old Tom/the Third"),
        ('echo a "b c" d', "a/b c/d"),
        ("holes a b", "a, b"),
        ("relay a b", "a/b"),
        ("own a b", "a b"),
        ("mixed a b", "a/b"),
        ("typed a b", "a b"),
        ("shadow a b", "a b"),
    ],
)
def test_a_commands_words(server, ada, line, reply):
    script, _, text = line.partition(" ")
    assert players.play(server, ada, script, text)[1] == reply


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("", False),
        ("return;", False),
        ("return 0;", True),
        ('return ";";', True),
        ("Integer returned = 0; return returned;", True),
        ("Integer f() { return 1; } f(); // return 2;", False),
        ("void f(Integer x) { return; } if (1d2 == 1) { return (1d6 + 1) * 2; }", True),
        ("for (Integer i in [1, 2]) { if (i == 1d2) return; }", False),
        ("hit();", False),
        ("return hit();", True),
    ],
)
def test_whether_a_script_returns_a_value(server, code, expected):
    assert server.usage(Source(code)).returns_value == expected


def test_unclear_words_start_nothing_and_answers_may_be_short(server, ada):
    with pytest.raises(AnswerError, match="could be Buy or Browse"):
        players.play(server, ada, "shop", "b potion" + " x" * 400)
    assert not server.waiting(ada)
    run, _ = players.play(server, ada, "name", "Old Tom")
    assert run.prompt.text == "Last?" and players.answer(server, ada, "Cat") == "Old Tom/Cat"
    players.play(server, ada, "hit", "")
    assert players.answer(server, ada, "meg") == "Old Meg"


def test_odds_take_the_same_words(server, ada):
    for question, value in [("shop bu pot a b", "Buy/Healing potion/a b"), ("echo a b", "a/b")]:
        (odds,) = players.odds(server, ada, question, SCRIPTS, master=True)
        assert [each.value for each in odds.outcomes] == [value]


def test_debug_goes_to_the_log_alone(server, ada, clock, caplog):
    caplog.set_level("INFO", "gsruntime.debug")
    assert players.play(server, ada, "quiet", "")[1] is None
    assert players.answer(server, ada, "yes") == "You have answered."
    clock.now += 1
    server.tick()
    assert [each.partition("debug: ")[2] for each in caplog.messages] == ['"7"', "8", "9"]


def test_a_bonus_shows_on_the_sheet_and_resting_does_not_keep_it(world, ada, clock):
    world.set_catalogue({"groups": {"Giants": {"adds": {"Health.Health": 5}}}})
    world.set(ada, {"gs.groups": ["Giants"], "Health.Health": 2})
    runtime = Runtime(world, path=[players.STARTER_SCRIPTS], clock=clock)
    assert "Health.Health = 7" in players.sheet(runtime, world, ada)
    for _ in range(2):
        runtime.start("rest", ada)
        clock.now += 10
        runtime.tick()
    assert world.keys(ada)["Health.Health"] == "5"


def test_a_defender_who_has_walked_off_learns_the_result(runtime, world, ada, bram):
    for _ in range(2):
        runtime.start("combat", ada, answers=["Bram"])
    assert players.answer(runtime, bram, "Block") is None
    world.move(bram, "far")
    assert "Bram's shield" in players.answer(runtime, bram, "Block")
