"""`before` triggers that a host asks, and triggers on `say WORD`."""

import pytest

from gsruntime import Confinement, InputError, Limits, World

COUNT = 'gsAddKV(CALLER, "My.Count", 1);'
BLOCK = 'gsSayAsChar(CALLER, "Halt!"); gsRefuse("The guard blocks you.");'
FAILED = "You cannot do that just now."


@pytest.fixture(params=["memory", "sqlite", "postgresql"])
def world(request, tmp_path):
    place = {"memory": None, "sqlite": tmp_path / "game.db"}.get(request.param, "")
    with World(request.getfixturevalue("postgres").new_database() if place == "" else place) as x:
        x.load_sample().set_defaults({"My.Count": 0})
        yield x


in_memory = pytest.mark.parametrize("world", ["memory"], indirect=True)


@pytest.fixture
def attach(runtime, tmp_path, bram):
    def attach(on, text, name="script", **options):
        (tmp_path / f"{name}.gs").write_text(text)
        return runtime.triggers.attach(bram, name, on, **options)

    return attach


def test_a_refusal_is_heard_and_its_writes_are_undone(runtime, attach, ada, bram, world, delivered):
    attach("Before  Leave", COUNT, "first")
    attach("before leave", f'if (EVENT["direction"] == "north") {{ {COUNT} {BLOCK} }}')
    attach("before leave", COUNT, "last")
    assert runtime.triggers.fire_near(ada, "leave") == []
    verdict = runtime.triggers.before_near(ada, "leave", fields={"direction": "north"})
    assert (verdict.refused, len(verdict.runs)) == ("The guard blocks you.", 2)
    assert [(x.to, x.text) for x in delivered] == [(None, "Halt!"), (ada, verdict.refused)]
    assert world.sheet(bram)["My.Count"] == "1"
    assert runtime.triggers.before_near(ada, "leave", fields={"direction": "up"}).refused is None
    assert world.sheet(bram)["My.Count"] == "3"


@pytest.mark.parametrize("text", ['gsFail("secret");', "gsWait(1);", 'gsGetText(TARGET, "Well?");'])
def test_a_failure_refuses_and_is_logged(
    runtime, attach, ada, bram, world, delivered, caplog, text
):
    attach("before give", COUNT + 'gsSayAsChar(CALLER, "Thanks");' + text)
    assert runtime.triggers.before(bram, "give", target=ada).refused == FAILED
    assert [(x.to, x.text) for x in delivered] == [(ada, FAILED)]
    assert world.sheet(bram)["My.Count"] == "0" and not world.runs.due(1e18, 9)
    assert "secret" in caplog.text or "may not ask or wait" in caplog.text


def test_a_missing_script_refuses(runtime, ada, bram, caplog):
    runtime.triggers.attach(bram, "absent", "before touch", check=False)
    assert runtime.triggers.before(bram, "touch", target=ada).refused == FAILED
    assert "absent" in caplog.text


@in_memory
def test_a_refusal_may_fire_an_event(runtime, attach, ada, bram):
    attach("before leave", 'gsFire(CALLER, "blocked", TARGET);' + BLOCK)
    attach("blocked", 'return EVENT["data"];', "after")
    assert runtime.triggers.before_near(ada, "leave").runs[1].value == ada


@in_memory
@pytest.mark.parametrize("event", ["enter", "leave", "say"])
@pytest.mark.parametrize("text", ['gsRefuse("No.");', 'gsFail("x");', "while (1) {}", "gsWait(9);"])
def test_a_stranger_cannot_trap_or_silence(runtime, attach, ada, bram, delivered, event, text):
    attach(f"before {event}", text, confinement=Confinement(limits=Limits(steps=999)))
    assert runtime.triggers.before_near(ada, event).refused is None
    assert runtime.triggers.before(bram, event, target=ada).refused is None
    assert not delivered


@in_memory
def test_a_stranger_may_refuse_only_what_is_done_to_it(runtime, attach, ada, bram, delivered):
    attach("before give", 'gsRefuse("No.");', confinement=Confinement())
    assert runtime.triggers.before_near(ada, "give").refused is None
    assert runtime.triggers.before(bram, "give", target=ada).refused == "No."
    assert [x.untrusted for x in delivered] == [True]


@in_memory
def test_a_grant_lets_a_confined_trigger_refuse(runtime, attach, ada, world):
    rules = Confinement(write={"near": "gs.actions.leave"})
    for event in ("leave", "say"):
        attach(f"before {event}", 'gsRefuse("No.");', confinement=rules)
    assert runtime.triggers.before_near(ada, "leave").refused == "No."
    assert runtime.triggers.before_near(ada, "say").refused is None


@in_memory
def test_say_word(runtime, attach, ada):
    assert attach("say Open, Sesame", "return 1;").on == "say open sesame"
    attach("before say darn", 'gsRefuse("Language!");')
    said = ["OPEN sesame!", "open", "reopen sesame", None]
    assert [len(runtime.triggers.fire_near(ada, "say", x)) for x in said] == [1, 0, 0, 0]
    assert runtime.triggers.before_near(ada, "say", "Darn!").refused == "Language!"
    assert runtime.triggers.before_near(ada, "say", "darning").refused is None


@in_memory
def test_bad_events(runtime, attach, bram):
    for on in ("before every 3", "before change Gold", "before before say", "before a b", "say ?"):
        with pytest.raises(InputError):
            attach(on, COUNT)
    for event in ("before leave", "say hello", "every 3"):
        with pytest.raises(InputError):
            runtime.triggers.fire(bram, event)
