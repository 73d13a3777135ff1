"""Triggers in one process, in memory and in each database."""

import asyncio

import pytest

from gsruntime import WORLD, Confinement, InputError, Limits, Runtime, ScriptError, Source, World

COUNT = 'gsAddKV(CALLER, "Count", 1);'
HURT = Source('gsAddKV(gsGetCharacter("Bram"), "Health.Health", -4);')


@pytest.fixture(params=["memory", "sqlite", "postgresql"])
def world(request, tmp_path):
    place = {"memory": None, "sqlite": tmp_path / "game.db"}.get(request.param, "")
    with World(request.getfixturevalue("postgres").new_database() if place == "" else place) as x:
        x.load_sample().set_defaults({"Count": 0, "Health.Health": 10})
        x.set(x.character("Bram"), {"Health.Health": None})
        yield x


in_memory = pytest.mark.parametrize("world", ["memory"], indirect=True)


@pytest.fixture
def attach(runtime, tmp_path):
    def attach(owner, on, text, name="script", **options):
        (tmp_path / f"{name}.gs").write_text(text)
        return runtime.triggers.attach(owner, name, on, **options)

    return attach


def count(world, character):
    return int(world.sheet(character)["Count"])


def rows(world):
    return world.runs.due(1e18, 10_000)


def test_an_event_gives_caller_target_and_data(runtime, attach, ada, bram, world, delivered):
    attach(bram, "Say", 'gsSayAsChar(CALLER, TARGET + " said " + EVENT["data"]); return EVENT;')
    assert runtime.triggers.fire_near(bram, "say", "hello") == []
    (run,) = runtime.triggers.fire_near(ada, "say", "hello", "hall")
    assert run.value == {"name": "say", "data": "hello"}
    assert [(str(x), x.context) for x in delivered] == [("Bram: Ada said hello", "hall")]
    assert not rows(world)


def test_a_change_gives_old_and_new(runtime, attach, ada, bram):
    attach(bram, "change health.health", 'return [TARGET, EVENT["old"], EVENT["new"]];')
    assert [x.value for x in runtime.start(HURT, ada).triggered] == [[ada, "10", "6"]]
    back = Source('gsRemoveKV(CALLER, "Health.Health");')
    assert [x.value for x in runtime.start(back, bram).triggered] == [[bram, "6", "10"]]
    for text in ('gsSetKV(CALLER, "Health.Health", 10);', HURT.text + 'gsRefuse("No.");', COUNT):
        assert runtime.start(Source(text), bram).triggered == ()


def test_a_script_fires_with_a_record(runtime, attach, ada, bram):
    attach(bram, "alarm", 'return EVENT["data"];')
    text = 'record Cry { Integer loud; } gsFire(gsGetCharacter("Bram"), "Alarm", [Cry(3)]);'
    assert runtime.start(Source(text), ada).triggered[0].value == [{"loud": 3}]
    for name in ("say", "change", "two words", ""):
        assert runtime.start(Source(f'gsFire(CALLER, "{name}");'), bram).error


def test_a_timer_skips_missed_turns(runtime, attach, bram, world, clock):
    attach(bram, "every 10", COUNT)
    attach(bram, "every 10.0", COUNT)
    for seconds, expected in ((9, 0), (2, 1), (0, 1), (9, 2), (1000, 3), (9, 3), (1, 4)):
        clock.now += seconds
        runtime.tick()
        assert count(world, bram) == expected
    assert (
        runtime.waiting(bram) == runtime.prompts(bram) == runtime.verify() == runtime.runs() == []
    )
    assert runtime.triggers.detach(bram) == 1 and not rows(world)


@in_memory
def test_a_timer_outlives_a_failure(runtime, attach, bram, clock):
    attach(bram, "every 1", 'gsRefuse("No.");')
    for _ in range(2):
        clock.now += 1
        assert [run.status for run in runtime.tick()] == ["failed"]


def test_detaching_ends_only_its_own_runs(runtime, attach, ada, bram, delivered):
    attach(bram, "touch", 'gsAskAll([TARGET, CALLER], "Buy?", ["yes", "no"], "no");', "shop")
    attach(bram, "touch", "gsWait(5);", "nap")
    own = runtime.start(Source("gsWait(5);"), bram)
    _, nap = runtime.triggers.fire(bram, "touch", target=ada)
    assert runtime.triggers.detach(bram, "shop", "say") == 0
    assert runtime.triggers.detach(bram, "shop") == 1
    assert [x.run for x in runtime.waiting(bram)] == [own.id, nap.id] and not runtime.prompts(ada)
    assert [x.to for x in delivered if x.kind == "notice"] == [ada, bram]


def test_removing_the_owner(runtime, attach, ada, bram, world):
    attach(bram, "every 5", COUNT)
    attach(bram, "touch", 'gsGetText(TARGET, "Who?");', "ask")
    world.set_private(bram, {"password": "x"})
    runtime.triggers.fire(bram, "touch", target=ada)
    world.remove_character(bram)
    assert not rows(world) and world.characters() == world.near(ada) == [ada]
    assert not (world.keys(bram) or world.private(bram) or world.near(bram))
    assert world.add_character("Bram").id != bram.id
    for each in (bram, WORLD):
        with pytest.raises(InputError):
            world.remove_character(each)


def test_depth_is_limited_through_waits(runtime, attach, bram, world, clock, tmp_path, caplog):
    attach(bram, "again", COUNT + 'gsWait(100); gsFire(CALLER, "again");')
    runtime.triggers.fire(bram, "again")
    for _ in range(14):
        clock.now += 100
        Runtime(world, path=[tmp_path], clock=clock).tick()
    assert count(world, bram) == 10 and "at most 10 deep" in caplog.text and not rows(world)


@in_memory
@pytest.mark.parametrize("wait", ["", "gsWait(100);"])
def test_count_is_limited(runtime, attach, bram, world, clock, tmp_path, caplog, wait, monkeypatch):
    monkeypatch.setattr("gsruntime.play.trigger_queue.MOST_IN_CHAIN", 12)
    attach(bram, "again", COUNT + wait + 'gsFire(CALLER, "again");' * 2)
    runtime.triggers.fire(bram, "again")
    for _ in range(24):
        clock.now += 50
        Runtime(world, path=[tmp_path], clock=clock).tick()
    assert count(world, bram) == 13 and "to 12 runs" in caplog.text and not rows(world)


@in_memory
def test_a_large_event_counts_as_several_runs(runtime, attach, bram, world, caplog):
    attach(bram, "again", COUNT + 'gsFire(CALLER, "again", EVENT["data"]);' * 2)
    runtime.triggers.fire(bram, "again", data="x" * 990_000)
    assert count(world, bram) == 1 + 500 // 100 and "did not start" in caplog.text


@in_memory
def test_nested_data_is_paid_for(runtime, ada):
    nested = "List s = [1]; for (Integer i = 0; i < 17; i++) s = [s, s];"
    assert not runtime.start(Source(nested), ada).error
    assert runtime.start(Source(nested + 'gsFire(CALLER, "e", s);'), ada).error.kind == "limit"


@in_memory
def test_one_owners_confined_triggers_share_their_steps(attach, ada, bram, world, tmp_path):
    stranger = Confinement.stranger()
    for at in range(6):
        attach(bram, "change Count", "while (true) {}", f"spin{at}", confinement=stranger)
    attach(ada, "change Count", "return 1;", confinement=stranger)
    both = Source('gsAddKV(gsGetCharacter("Bram"), "Count", 1);' + COUNT)
    run = Runtime(world, path=[tmp_path], limits=Limits(steps=5000)).start(both, ada)
    *his, hers = run.triggered
    assert ["did not start" in x.error.message for x in his] == [False] * 2 + [True] * 4
    assert hers.value == 1 and not rows(world)


@in_memory
def test_a_chain_goes_through_the_host(runtime, attach, bram, world):
    attach(bram, "enter", COUNT + 'gsSayAsChar(CALLER, "Back!");')
    echoing = Runtime(
        world,
        loader={"script": runtime.source("script")}.get,
        deliver=lambda _: echoing.triggers.fire(bram, "enter"),
    )
    echoing.triggers.fire(bram, "enter")
    assert count(world, bram) == 10


def test_a_process_without_the_script_leaves_it(runtime, attach, ada, bram, world, clock):
    attach(bram, "change Health.Health", COUNT)
    lacking, left = Runtime(world, clock=clock), {}
    assert lacking.start(HURT, ada).triggered == ()
    clock.now += 59
    assert lacking.tick(on_error=left.__setitem__) == []
    assert "no script named" in str(*left.values()) and runtime.verify() == []
    assert len(runtime.tick()) == 1 and count(world, bram) == 1 and not rows(world)


def test_a_bad_script_fails_once(runtime, attach, ada, bram, world, clock, tmp_path):
    for name in ("gone", "broken", "good"):
        attach(bram, "change Health.Health", COUNT, name)
    (tmp_path / "gone.gs").unlink()
    (tmp_path / "broken.gs").write_text("if (")
    broken, good = runtime.start(HURT, ada).triggered
    assert (broken.error.kind, good.status) == ("syntax", "done")
    clock.now += 60
    (gone,) = runtime.tick()
    assert "no script named" in gone.error.message and not rows(world) and count(world, bram) == 1
    assert [each.script for each in runtime.log.slices(failed=True)] == ["broken", "gone"]


@in_memory
def test_confinement(runtime, attach, ada, bram, world, clock):
    stranger = Confinement.stranger()
    attach(bram, "touch", 'gsWait(1); gsAddKV(TARGET, "Count", 1);', confinement=stranger, by=ada)
    assert runtime.triggers.of(bram)[0][3:] == (stranger, ada)
    runtime.triggers.fire(bram, "touch", target=ada)
    clock.now += 1
    assert runtime.tick()[0].error.kind == "confined" and count(world, ada) == 0
    with pytest.raises(InputError, match="may not read"):
        attach(bram, "change Secret", COUNT, confinement=Confinement(read={"caller": "Notes.*"}))
    attach(bram, "pay", COUNT, "pay")
    fire = Source('gsFire(gsGetCharacter("Bram"), "pay");')
    with pytest.raises(ScriptError, match="gsFire"):
        runtime.start(fire, ada, confinement=stranger)
    allowed = Confinement(builtins=["*", "gsFire"], write="caller")
    assert runtime.start(fire, ada, confinement=allowed).error.kind == "confined"
    assert runtime.start(fire, bram, confinement=allowed).triggered


@in_memory
def test_the_key_is_the_runtimes(runtime, attach, bram, world):
    attach(bram, "touch", COUNT)
    assert runtime.start(Source('gsRemoveKV(CALLER, "GS.triggers");'), bram).error
    for value in ("[]", None):
        with pytest.raises(InputError, match="etach"):
            world.set(bram, {"gs.Triggers": value})
    assert len(runtime.triggers.of(bram)) == 1


@in_memory
def test_bad_attachments(runtime, attach, bram):
    for on in ("", "change", "every", "every 0.5", "every nan", "every 1e9", "two words", "a\nb"):
        with pytest.raises(InputError):
            attach(bram, on, COUNT)
    for name in ("missing", "../script", "script.gs"):
        with pytest.raises(InputError):
            runtime.triggers.attach(bram, name, "say")
    with pytest.raises(ScriptError):
        attach(bram, "say", "if (", "broken")
    for number in range(32):
        runtime.triggers.attach(bram, "script", f"event{number}")
    with pytest.raises(InputError, match="32 triggers"):
        runtime.triggers.attach(bram, "script", "say")


@in_memory
@pytest.mark.parametrize(
    "text",
    [
        "Integer EVENT = 3; return EVENT;",
        "EVENT = 3; return EVENT;",
        "const Integer EVENT = 3; return EVENT;",
        "gsFire(); return n;",
    ],
)
def test_a_released_script_keeps_its_names(runtime, attach, bram, text):
    attach(bram, "other", "Integer n = 3;", "gsFire")
    attach(bram, "touch", text)
    assert runtime.start("script", bram).value == runtime.triggers.fire(bram, "touch")[0].value == 3


@in_memory
def test_a_host_keeps_its_own_gsfire(runtime, bram):
    shots = []

    @runtime.builtin("acts")
    def gsFire(gun: str) -> None:
        shots.append(gun)

    assert runtime.start(Source('gsFire("cannon");'), bram).triggered == () and shots == ["cannon"]


@in_memory
def test_a_host_of_four_methods(world, ada, bram, tmp_path, clock):
    class Host:
        find, near, keys, commit = world.find, world.near, world.keys, world.commit

    (tmp_path / "mark.gs").write_text('gsSetKV(CALLER, "Last", EVENT["name"]);')
    runtime = Runtime(Host(), path=[tmp_path], clock=clock)
    runtime.triggers.attach(bram, "mark", "change Health.Health")
    runtime.triggers.attach(bram, "mark", "every 5")
    runtime.start(HURT, ada)
    assert world.keys(bram)["Last"] == "change"
    world.remove_character(bram)
    clock.now += 5
    assert runtime.tick() == [] and "Last" not in world.keys(bram)


@in_memory
def test_a_host_that_drops_the_key(world, bram):
    class Host:
        find, near, keys = world.find, world.near, world.keys

        def commit(self, changes):
            pass

    with pytest.raises(InputError, match="commit must keep"):
        Runtime(Host()).triggers.attach(bram, "any", "say", check=False)


@in_memory
def test_play_says_what_triggers_say(runtime, attach, ada, bram):
    attach(bram, "change Health.Health", 'gsSayAsChar(CALLER, "Ow");')
    heard = []

    async def say(message):
        heard.append(str(message))

    run = asyncio.run(runtime.play(HURT, ada, ask=None, say=say))
    assert heard == ["Bram: Ow"] and len(run.triggered) == 1


@in_memory
def test_odds_say_what_they_do_not_follow(runtime, attach, ada, bram, world):
    world.move(bram, "far")
    assert runtime.odds(HURT, ada).triggers is None
    attach(bram, "change Health.Health", COUNT, "death")
    attach(ada, "alarm", COUNT, "guard")
    assert "Bram's death (on change Health.Health)" in runtime.odds(HURT, ada).triggers
    alarm = runtime.odds(Source('if (1d6 > 4) { gsFire(CALLER, "alarm"); return 1; }'), ada)
    assert "guard" in alarm.triggers and alarm.mean * 3 == 1
    for text in (COUNT, 'gsFire(CALLER, "other");', 'return gsGetKV(CALLER, "Health.Health");'):
        assert runtime.odds(Source(text), bram).triggers is None


def test_the_world_file(runtime, attach, world, ada, bram, tmp_path, clock):
    attach(bram, "every 5", COUNT, by=ada, confinement=Confinement(write="near"))
    attach(WORLD, "dawn", COUNT, confinement=Confinement.stranger())
    (file := tmp_path / "copy.toml").write_text(world.export())
    copy = World().load(file).load(file)
    other = Runtime(copy, path=[tmp_path], clock=clock)
    assert copy.export() == world.export() and other.triggers.of(bram) == runtime.triggers.of(bram)
    assert other.tick() == []
    clock.now += 5
    assert len(other.tick()) == count(copy, bram) == 1


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ('Nobody = [{ script = "a", on = "say" }]', "not under"),
        ('Door = ["a"]', "Write it as"),
        ('Door = { script = "a", on = "every often" }', "number of seconds"),
        ('Door = { script = "a.gs", on = "say" }', "no .gs"),
        ('Door = { script = "a", on = "say", confind = true }', "confind"),
        ('Door = { script = "a", on = "say", confined = "yes" }', "true, false"),
    ],
)
def test_a_bad_world_file(tmp_path, line, reason):
    (file := tmp_path / "world.toml").write_text(f"[characters.Door]\n[triggers]\n{line}")
    with pytest.raises(InputError, match=reason):
        World().load(file)
