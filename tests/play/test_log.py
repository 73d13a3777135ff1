import logging
import multiprocessing
import threading

import pytest

from gsruntime import Character, Confinement, InputError, Limits, Runtime, Source, World
from gsruntime.adapters import players
from gsruntime.play.recorder import RECORD_BYTES, body_of
from gsruntime.world import stores as memory_log
from gsruntime.world.storage import tables as sql_log
from tests.hosts import DictHost

WEEK = 7 * 24 * 3600
ASK = 'gsGetChoice(CALLER, "On?", ["yes", "no"]);'
CATALOGUE = {
    "currencies": {"Gold": {}},
    "inventories": {"Bag": {}},
    "items": {"Rope": {}, "Gem": {}},
    "sets": {"Marks": {}},
}


@pytest.fixture(params=["memory", "sqlite", "postgresql"])
def world(request, tmp_path):
    place = None if request.param == "memory" else tmp_path / "game.db"
    if request.param == "postgresql":
        place = request.getfixturevalue("postgres").new_database()
    with World(place) as world:
        yield world.load_sample()


@pytest.fixture
def play(runtime, ada):
    return lambda code, name="test.gs", **options: runtime.start(Source(code, name), ada, **options)


def changes(record):
    return [(x.character.name, x.key, x.old, x.new) for x in record.changes]


def traced(runtime, run):
    return [str(line) for line in runtime.log.trace(run.id)]


def test_each_slice_has_a_record_of_its_own_changes(runtime, play, ada, clock):
    heard = []
    runtime.on_slice(heard.append)
    run = play(f'gsSetKV(CALLER, "A", "é\\n"); {ASK} gsRemoveKV(CALLER, "a");', "/srv/game/x.gs")
    clock.now += 5
    runtime.answer(run.prompt.id, "yes", ada)
    first, second = runtime.log.slices()
    assert heard == [first, second]
    assert first[:4] == (run.id, "x", ada, 1_000_000) and first.steps > 0 < first.seconds
    assert (first.status, changes(first)) == ("waiting", [("Ada", "A", None, "é\n")])
    assert (second.status, changes(second)) == ("done", [("Ada", "A", "é\n", None)])


def test_failed_cancelled_and_timed_out_runs(runtime, play, clock, caplog):
    with caplog.at_level(logging.WARNING):
        play('gsSetKV(CALLER, "A", 1);\ngsGetKV(CALLER, "Nope");', "bad.gs")
    assert "bad by Ada" in caplog.text and "no key Nope" in caplog.text
    runtime.cancel(play("gsWait(5);", "fuse.gs").id)
    play(ASK, "ask.gs")
    clock.now += 10_000
    runtime.tick()
    failed = runtime.log.slices(failed=True)
    assert [(x.script, x.status, x.changes) for x in failed] == [
        ("bad", "failed", ()),
        ("fuse", "cancelled", ()),
        ("ask", "timed out", ()),
    ]
    assert failed[0].error.line == 2
    assert {(x.script, x.runs, x.failures) for x in runtime.log.top()} == {
        (name, 1, 1) for name in ("bad", "fuse", "ask")
    }


def test_a_record_is_rolled_back_with_its_slice(db):
    with World(db) as world:
        runtime, ada, script = Runtime(world), world.load_sample().character("Ada"), Source("1d6;")
        with pytest.raises(KeyError), world.transaction():
            runtime.start(script, ada)
            raise KeyError
        assert runtime.log.slices() == []
        assert "rolled" in traced(runtime, runtime.start(script, ada))[0]


def test_filters(runtime, play, bram, clock):
    old = play('gsSetKV(gsGetCharacter("Bram"), "Gold", 1);', "pay.gs").id
    clock.now += 7200
    new = play('gsSetKV(CALLER, "Gold", 2);', "earn.gs").id

    def found(**filters):
        return [record.run for record in runtime.log.slices(**filters)]

    assert found(key="GOLD") == found(who="ada") == [old, new]
    assert found(who=bram) == found(script="Pay.gs") == found(run=old) == [old]
    assert found(since="1h") == found(most=1) == found(who="Ada", key="gold") == [new]
    assert found(run="'\0") == found(key="Silver") == []
    with pytest.raises(InputError, match="not an age"):
        found(since="yesterday")


def test_a_servers_own_scripts_are_not_logged(runtime, ada):
    players.say(runtime, ada, "hello")
    players.values(runtime, [ada], ["Health.Health"])
    runtime.roll("2d6")
    assert runtime.log.slices() == []
    runtime.call("combat.health", ada)
    assert [record.script for record in runtime.log.slices()] == ["combat.health"]


def test_undo_takes_back_every_slice_once(runtime, world, play, ada, bram):
    world.set(ada, {"Gold": 10, "Title": "none", "Mood": "calm"})
    add = 'gsAddKV(CALLER, "Gold", 5);'
    run = play(f'{add} gsSetKV(CALLER, "Title", 1); {ASK} {add} gsSetKV(CALLER, "Mood", 2);')
    with pytest.raises(InputError, match="still waits"):
        runtime.log.undo(run.id)
    runtime.answer(run.prompt.id, "yes", ada)
    world.set(ada, {"Gold": 120, "Mood": 7})
    undone, (left,) = runtime.log.undo(run.id, by=bram)
    assert [world.keys(ada)[key] for key in ("Gold", "Title", "Mood")] == ["110", "none", "7"]
    assert left[1:5] == ("Mood", "calm", "2", "7")
    record = runtime.log.slices()[-1]
    assert (record.status, record.caller, record.changes) == ("undo", bram, undone)
    with pytest.raises(InputError, match="already been undone"):
        runtime.log.undo(run.id)
    assert traced(runtime, run)[-1] == "It ended."


@pytest.mark.parametrize("confinement", [None, Confinement(write="caller")])
def test_undo_of_an_addition_to_a_default(runtime, world, play, ada, confinement):
    world.set_defaults({"Gold": 100})
    first, second = (play('gsAddKV(CALLER, "Gold", 5);', confinement=confinement) for _ in "12")
    runtime.log.undo(first.id)
    assert world.keys(ada)["Gold"] == "105"
    runtime.log.undo(second.id)
    assert world.keys(ada)["Gold"] == "100"
    world.set(ada, {"Gold": None})
    runtime.log.undo(play('gsAddKV(CALLER, "Gold", 5);').id)
    assert "Gold" not in world.keys(ada)


def test_a_key_that_was_set_and_added_to_is_not_subtracted_from(runtime, world, play, ada):
    run = play('gsSetKV(CALLER, "Gold", 50); gsAddKV(CALLER, "Gold", 5);')
    world.set(ada, {"Gold": 60})
    assert runtime.log.undo(run.id).left[0].now == world.keys(ada)["Gold"] == "60"


def test_undo_of_coins_and_items(runtime, world, play):
    world.set_catalogue(CATALOGUE)

    def give(coins, item, count):
        code = f'gsAddBalance(CALLER, "Gold", {coins}); gsSetAdd(CALLER, "Marks", "{item}", 1);'
        run = play(f'{code} gsInventoryAdd(CALLER, "Bag", "{item}", {count});')
        assert not run.error
        return run.id

    def held():
        code = 'gsGetBalance(CALLER, "Gold"), gsInventoryList(CALLER, "Bag")'
        return play(f'return [{code}, gsSetList(CALLER, "Marks")];').value

    first, second = give(10, "Gem", 2), give(3, "Rope", 1)
    assert not runtime.log.undo(first).left and held() == [3, ["Rope"], ["Rope"]]
    give(-2, "Rope", -1)
    assert len(runtime.log.undo(second).left) == 3 and held() == [1, [], ["Rope"]]


def test_two_processes_undo_once(db):
    with World(db) as world:
        ada = world.load_sample().character("Ada")
        world.set(ada, {"Gold": 100})
        runs = [Runtime(world).start(Source('gsAddKV(CALLER, "Gold", 5);'), ada) for _ in range(9)]
        world.set(ada, {"Gold": 1045})
    context = multiprocessing.get_context("fork")
    together, done = context.Barrier(2), context.Value("i", 0)

    def undo_all():
        log = Runtime(World(db)).log
        for run in runs:
            together.wait(20)
            try:
                log.undo(run.id)
            except InputError:
                continue
            with done.get_lock():
                done.value += 1

    servers = [context.Process(target=undo_all) for _ in "12"]
    for step in ("start", "join"):
        for server in servers:
            getattr(server, step)()
    with World(db) as world:
        assert (done.value, world.keys(ada)["Gold"]) == (9, "1000")


def test_a_four_method_host_has_a_log_in_memory():
    host = DictHost({"Ada": {"Gold": 1}})
    host.log = logging.getLogger("game")
    runtime, ada, results = Runtime(host), host.find(name="Ada"), []
    run = runtime.start(Source('gsAddKV(CALLER, "Gold", 5);'), ada)

    def undo():
        try:
            results.append(runtime.log.undo(run.id))
        except InputError:
            return

    threads = [threading.Thread(target=undo) for _ in range(4)]
    for step in ("start", "join"):
        for thread in threads:
            getattr(thread, step)()
    assert len(results) == 1 and str(host.keys(ada)["Gold"]) == "1"


def test_a_trace_outlives_an_edit_and_changes_nothing(runtime, world, ada, tmp_path, delivered):
    (tmp_path / "trap.gs").write_text(
        f'Integer n = 1d6 + bonus;\n{ASK}\ngsAddKV(CALLER, "Health.Health", -n);\n'
        'gsSayAsChar(CALLER, "Ow");\nreturn n / (n - 5);\n'
    )
    run = runtime.start("trap", ada, variables={"bonus": 1}, rolls=[4])
    assert traced(runtime, run)[-1] == "It waits here."
    assert runtime.answer(run.prompt.id, "no", ada).error
    (tmp_path / "trap.gs").write_text("return 1;")
    world.set(ada, {"Health.Health": 99})
    before = world.export(), len(delivered), runtime.log.slices()
    lines = Runtime(world).log.trace(run.id)
    assert [line.line for line in lines] == [1, 2, 3, 4, 5, None]
    assert lines[0].notes == ["rolled 4 (d6)"] and lines[0].variables == {"bonus": "1", "n": "5"}
    assert 'Ada answered "no"' in str(lines[1]) and 'wrote Ada.Health.Health: "5"' in str(lines[2])
    assert "divides by zero" in str(lines[-1])
    assert (world.export(), len(delivered), runtime.log.slices()) == before


def test_a_trace_ends_where_a_conflict_did(runtime, world, play, ada):
    run = play(f'gsGetKV(CALLER, "A", 0);\n{ASK}\ngsSetKV(CALLER, "A", 1);\nInteger never = 1;')
    world.set(ada, {"A": 5})
    assert runtime.answer(run.prompt.id, "no", ada).error.kind == "conflict"
    assert [line.line for line in runtime.log.trace(run.id)] == [1, 2, 3, None]


def test_a_trace_through_groups_waits_and_commands(runtime, play, ada, bram, clock):
    run = play(
        'List a = gsAskAll([CALLER, gsGetCharacter("Bram")], "Pick", ["x", "y"], "x");\n'
        'gsWait(5);\ngsAPI(CALLER, "Roller.Roll", ["1", "6", "0", "luck"]);\nInteger end = 1;'
    )
    assert [(x.id, len(x.prompts)) for x in runtime.runs(caller=ada)] == [(run.id, 2)]
    for prompt, answer in zip(run.prompts, "xy", strict=True):
        runtime.answer(prompt.id, answer, prompt.to)
    assert runtime.runs(script="test")[0].prompts[0].to is None
    assert runtime.runs(script="other") == runtime.runs(caller=bram) == []
    clock.now += 5
    runtime.tick()
    text = "\n".join(traced(runtime, run))
    assert 'a = ["x", "y"]' in text and "waited" in text and text.endswith("end = 1\nIt ended.")


@pytest.mark.parametrize(
    "code", ["Integer n = 0; while (1) n++;", "Integer f(Integer n) { return f(n + 1); } f(0);"]
)
def test_a_trace_is_bounded(runtime, play, code):
    lines = traced(runtime, play(code))
    assert 100 < len(lines) <= 2002 and lines[-1].startswith("It failed")


def test_a_trace_of_many_large_variables_is_shorter(runtime, play):
    lists = "".join(f"List v{at} = gsRange(0, 400);" for at in range(200))
    lines = traced(runtime, play(lists + "for (Integer n = 0; n < 900; n++)\n v0[0] = n;"))
    assert 10 < len(lines) < 100 and f"first {len(lines) - 2} lines" in lines[-2]


def test_old_records_go_with_a_tick_and_without(runtime, world, play, ada, clock):
    first = play("return 1;")
    program = next(iter(world.log.entries(first.id, 0))).program
    clock.now += WEEK + 3600
    second = play("return 2;")
    assert [x.run for x in runtime.log.slices()] == [second.id] and not world.log.sources(program)
    clock.now += WEEK + 1
    runtime.tick()
    assert runtime.log.slices() == []


def test_a_run_whose_start_is_gone_is_refused(runtime, play, clock):
    run = play('gsSetKV(CALLER, "A", 1); gsWait(100); gsSetKV(CALLER, "B", 1);')
    clock.now += WEEK + 3600
    runtime.tick()
    for action in (runtime.log.undo, runtime.log.trace):
        with pytest.raises(InputError, match="only a part"):
            action(run.id)


def test_the_size_is_bounded(runtime, world, play, monkeypatch):
    monkeypatch.setattr(sql_log, "ENTRY_BYTES", 8000)
    monkeypatch.setattr(sql_log, "SOURCE_BYTES", 8000)
    monkeypatch.setattr(memory_log, "MEMORY_BYTES", 8000)
    programs = []
    for n in range(60):
        run = play(f'gsSetKV(CALLER, "A", "{n}{"x" * 100}");')
        programs.append(next(iter(world.log.entries(run.id, 0))).program)
    assert 0 < sum(len(entry.body) for entry in world.log.entries(None, 0)) < 8500
    assert 0 < sum(len(world.log.sources(program) or "") for program in programs) < 10_000
    assert runtime.log.slices()[-1].run == run.id


def test_a_huge_record_is_cut_and_its_small_changes_can_be_undone(world, ada):
    runtime = Runtime(world, limits=Limits(sheet_size=10**7, stored_bytes=10**7))
    code = (
        'gsSetKV(CALLER, "Small", 1); for (Integer i in gsRange(0, 9)) gsSetKV(CALLER, "K" + i, x);'
    )
    run = runtime.start(Source(code), ada, variables={"x": "é" * 9000})
    (entry,) = world.log.entries(None, 0)
    assert not run.error and len(entry.body) <= RECORD_BYTES and runtime.log.slices()[0].cut
    with pytest.raises(InputError, match="more than the log keeps"):
        runtime.log.trace(run.id)
    undone, left = runtime.log.undo(run.id)
    assert len(undone) + len(left) == 10 and "too large" in left[0].reason
    assert "Small" not in world.keys(ada)


def test_a_notice_has_no_path_and_no_library_line(tmp_path):
    world = World().load_sample()
    runtime, ada = Runtime(world, path=[tmp_path]), world.character("Ada")
    world.set(ada, {"Health.Health": "lots"})
    (tmp_path / "heal.gs").write_text("import combat;\ncombat.health(CALLER);")
    run = runtime.start("heal", ada)
    assert run.error.file == "stdlib/combat.gs"
    assert run.notices[0].text == f"The script stopped. heal.gs:2: {run.error.message}"

    @runtime.builtin("reads")
    def gsLore() -> str:
        return (tmp_path / "lore.txt").read_text()

    assert tmp_path.name not in runtime.start(Source("gsLore();"), ada).notices[0].text


@pytest.mark.parametrize("text", [str, type("HostsText", (str,), {})])
@pytest.mark.parametrize("value", ["7", "é\0\ud800", "\1" * 40_000, "\1" * 50_000], ids=len)
def test_a_log_in_memory_has_the_same_text_as_a_stored_one(tmp_path, text, value):
    bodies = []
    for world in World(), World(tmp_path / "game.db"):
        with world:
            caller = Character(world.add_character("Ada").id, text("Ada"))
            script = Source('List kept = given; given[0] = gsGetText(CALLER, "?"); return 1d6;')
            given = [value, 1.5, {"who": caller}]
            options = {"variables": {"given": given}, "answers": ["yes"], "seed": 1}
            assert Runtime(world).start(script, caller, **options).status == "done"
            given.clear()
            (entry,) = world.log.entries(None, 0)
            assert len(entry.body) <= RECORD_BYTES
            bodies.append(body_of(entry)._replace(microseconds=0))
    assert bodies[0] == bodies[1]
