"""One player's waiting runs, timers and speech cannot hurt another player."""

import pytest

from gsruntime import Confinement, Limits, Runtime, Source, World
from gsruntime.play import fairness

STRANGER = Confinement(builtins=["*", "gsWork"])
LOUD = Confinement(speak="near", prompt="near")
IDLE = Source("gsWait(86400);")
ASK = 'gsGetChoice(TARGET, "Buy?", ["Yes", "No"]);'


@pytest.fixture
def world(db):
    with World(db) as world:
        yield world.load_sample()


@pytest.fixture
def door(world):
    return world.add_character("Door")


@pytest.fixture
def attach(runtime, tmp_path):
    def attach(owner, on, text, name="script", **options):
        (tmp_path / f"{name}.gs").write_text(text)
        return runtime.triggers.attach(owner, name, on, **options)

    return attach


@pytest.fixture
def works(runtime, clock, monkeypatch):
    """gsWork(n) takes n milliseconds of every clock."""
    monkeypatch.setattr(fairness, "monotonic", clock)
    monkeypatch.setattr(fairness, "thread_time", clock)

    @runtime.builtin("pure")
    def gsWork(milliseconds: int) -> int:
        clock.now += milliseconds / 1000
        return 0


def touch(runtime, door, who):
    (run,) = runtime.triggers.fire(door, "touch", target=who)
    return run


def test_idle_runs_do_not_stop_a_trusted_trigger(runtime, attach, world, clock, ada, bram):
    attach(ada, "change Health", 'gsSetKV(CALLER, "Gold", 0); gsWait(3); return "risen";')
    for who in (ada, bram):
        assert all(runtime.start(IDLE, who, confinement=STRANGER).prompt for _ in range(20))
    (death,) = runtime.start(Source('gsSetKV(gsGetCharacter("Ada"), "Health", 0);'), bram).triggered
    assert not death.error and world.keys(ada)["Gold"] == "0"
    clock.now += 3
    assert [run.value for run in runtime.tick()] == ["risen"]
    assert len(world.runs.due(1e18, 100)) == 40


def test_a_run_counts_against_whoever_began_its_chain(runtime, attach, ada, bram, door):
    attach(door, "touch", 'gsFire(gsGetCharacter("Bram"), "bell");')
    attach(bram, "bell", IDLE.text, "bell")
    rung = [runtime.triggers.fire(door, "touch", target=ada)[1] for _ in range(20)]
    assert "waiting_runs" in runtime.start(IDLE, ada).error.message
    assert runtime.start(IDLE, bram).prompt and runtime.start(IDLE, door).prompt
    runtime.cancel(rung[0].id)
    assert runtime.start(IDLE, ada).prompt


def test_removing_an_owner_or_a_trigger_leaves_no_rows(runtime, attach, world, ada, bram, door):
    for owner in (door, bram):
        attach(owner, "touch", IDLE.text)
        touch(runtime, owner, ada)
    runtime.triggers.detach(bram)
    world.remove_character(door)
    assert not world.runs.due(1e18, 100)


def test_an_idle_customers_oldest_questions_time_out(world, tmp_path, clock, ada, bram, door):
    runtime = Runtime(world, path=[tmp_path], clock=clock, limits=Limits(prompts_from_one=5))
    (tmp_path / "shop.gs").write_text(ASK)
    runtime.triggers.attach(door, "shop", "touch")
    asked = [touch(runtime, door, ada) for _ in range(25)]
    assert all(run.prompt for run in asked) and touch(runtime, door, bram).prompt
    assert {run.id for run in runtime.tick()} == {run.id for run in asked[:20]}
    assert runtime.prompts(ada) == [run.prompt for run in asked[20:]]


def test_a_player_cannot_pile_up_trusted_runs(world, tmp_path, clock, ada, bram, door):
    runtime = Runtime(world, path=[tmp_path], clock=clock, limits=Limits(waiting_runs=1))
    (tmp_path / "slow.gs").write_text(IDLE.text)
    runtime.triggers.attach(door, "slow", "touch")
    other, *runs = [touch(runtime, door, who) for who in (bram, *[ada] * 13)]
    assert all(run.prompt for run in runs)
    assert {run.id for run in runtime.runs()} == {run.id for run in (other, *runs[3:])}


def test_confined_timers_count_against_their_builder(runtime, attach, clock, ada, bram, door):
    for owner in (bram, door):
        attach(owner, "every 1", IDLE.text, confinement=STRANGER, by=ada)
    for _ in range(12):
        clock.now += 1
        runtime.tick()
    assert len(runtime.runs()) == 20
    assert runtime.start(IDLE, ada).error and runtime.start(IDLE, bram).prompt


def test_a_builder_cannot_use_up_a_visitors_runs(runtime, attach, ada, bram, door):
    attach(door, "touch", IDLE.text, confinement=STRANGER, by=ada)
    assert [bool(touch(runtime, door, bram).error) for _ in range(21)] == [False] * 20 + [True]
    assert runtime.start(IDLE, bram).prompt and touch(runtime, door, ada).prompt


def test_a_builders_command_cannot_use_up_its_callers_runs(runtime, ada, bram):
    rules = Confinement(authors=[ada.id])
    failed = [bool(runtime.start(IDLE, bram, confinement=rules).error) for _ in range(21)]
    assert failed == [False] * 20 + [True] and runtime.start(IDLE, bram).prompt


def test_payers_take_turns_however_much_is_due(clock):
    world = World().load_sample()
    ada, bram = world.characters()
    runtime = Runtime(world, clock=clock, limits=Limits(waiting_runs=600))
    for _ in range(600):
        runtime.start(Source("gsWait(1);"), ada)
    last = runtime.start(Source("gsWait(2);"), bram)
    clock.now += 2
    runs = runtime.tick()
    assert runs[1].id == last.id and len(runs) == 601 and not runs.more


def test_heavy_timers_hold_up_nobody_else(runtime, works, clock, ada, bram):
    bomb = Source("gsWait(1); return gsWork(gsGetUnixTime() * 0 + 1000);")
    for _ in range(20):
        runtime.start(bomb, ada, confinement=STRANGER)
    nap = runtime.start(Source("gsWait(1);"), bram)
    clock.now += 1
    first, second = runtime.tick(), runtime.tick()
    assert len(first) == 1 and first.more
    assert [run.id for run in second] == [nap.id] and not second.more
    assert (runtime.accounts.rest(ada), runtime.accounts.rest(bram)) == (6, 0)
    clock.now += 6
    assert len(runtime.tick()) == 1 and len(runtime.tick(seconds=None)) == 18


def test_typed_work_delays_only_confined_runs(runtime, clock, ada):
    own, trusted = (runtime.start(IDLE, ada, confinement=x) for x in (STRANGER, None))
    clock.now += 86400
    runtime.accounts.charge(ada, 1)
    assert [run.id for run in runtime.tick()] == [trusted.id]
    clock.now += 6
    assert [run.id for run in runtime.tick()] == [own.id]


def test_a_large_run_is_not_left_for_every_tick_to_fetch(runtime, world, clock, ada):
    world.set(ada, {"My.Diary": "x" * 100_000})
    reads = Source('String diary = gsGetKV(CALLER, "My.Diary"); gsWait(86400); return diary;')
    _, large = (runtime.start(x, ada, confinement=STRANGER) for x in (IDLE, reads))
    clock.now += 86400
    runtime.accounts.charge(ada, 1)
    assert [run.id for run in runtime.tick()] == [large.id]


def test_a_hosts_events_start_confined_triggers_only_as_time_is_paid_for(
    runtime, works, attach, clock, ada, bram, door
):
    attach(door, "say", "return gsWork(gsGetUnixTime() * 0 + 300);", confinement=STRANGER, by=ada)
    attach(door, "touch", "return 1;", "staffs")
    assert [len(runtime.triggers.fire(door, "say", target=ada)) for _ in range(3)] == [1, 1, 0]
    assert runtime.triggers.fire(door, "touch", target=ada)
    assert runtime.triggers.fire(door, "say", target=bram)
    clock.now += 10
    assert [run.status for run in runtime.tick()] == ["done"]


def test_a_builders_timers_get_a_tenth_of_the_time(runtime, works, attach, clock, ada, door):
    for n in range(32):
        spin = "return gsWork(gsGetUnixTime() * 0 + 80);"
        attach(door, "every 1", spin, f"spin{n}", confinement=STRANGER, by=ada)
    played = []
    for _ in range(30):
        clock.now += 1
        played.append(len(runtime.tick()))
    assert max(played) == 2 and 40 <= sum(played) <= 50


def says(lines, text="x"):
    return Source(f'for (Integer i = 0; i < {lines}; i++) gsSayAsChar(CALLER, "{text}");')


@pytest.mark.parametrize(
    ("lines", "text", "fits"),
    [
        (20, "x", True),
        (21, "x", False),
        (1, "x\\n" * 21, False),
        (20, "x" * 1024, True),
        (11, "x" * 1025, False),
    ],
    ids=range(5),
)
def test_a_confined_script_says_what_could_be_typed(runtime, delivered, ada, lines, text, fits):
    run = runtime.start(says(lines, text), ada, confinement=STRANGER)
    assert sum(each.kind == "say" for each in delivered) == (lines if fits else 0)
    assert fits or "lines_at_once" in run.error.message
    assert not runtime.start(says(lines, text), ada).error


def test_speech_is_counted_over_runs_and_refills(runtime, clock, ada, bram):
    def fits(lines, who=ada):
        return not runtime.start(says(lines), who, confinement=STRANGER).error

    assert [fits(15), fits(6), fits(5), fits(1), fits(20, bram)] == [1, 0, 1, 0, 1]
    clock.now += 1
    assert [fits(6), fits(5)] == [False, True]


def test_a_replay_does_not_count_speech_again(runtime, clock, delivered, ada):
    runtime.start(Source(f"{says(20).text} gsWait(4);" * 3), ada, confinement=STRANGER)
    for _ in range(3):
        assert not runtime.verify()
        clock.now += 4
        (run,) = runtime.tick()
    assert run.status == "done" and len(delivered) == 60


def test_prompts_and_refusals_are_speech(runtime, attach, delivered, ada, bram, door):
    long = "x\\n" * 21
    ask = Source(ASK.replace("Buy?", long))
    run = runtime.start(ask, ada, variables={"TARGET": bram}, confinement=LOUD)
    assert "lines_at_once" in run.error.message
    attach(door, "touch", 'gsRefuse("Locked.");', confinement=LOUD, by=ada)
    for _ in range(30):
        touch(runtime, door, bram)
    assert sum(each.to == bram for each in delivered) == 20


def test_a_script_may_tell_its_own_caller_more(runtime, ada):
    tell = Source('for (Integer i = 0; i < 200; i++) gsSayToChar(CALLER, "x");')
    assert [not runtime.start(tell, ada, confinement=STRANGER).error for _ in "ab"] == [True, False]


def test_a_builders_script_greets_a_whole_crowd(runtime, attach, world, ada, door):
    attach(door, "touch", says(3).text, confinement=STRANGER, by=ada)
    crowd = [world.add_character(f"Guest{n}") for n in range(15)]
    assert all(len(touch(runtime, door, guest).messages) == 3 for guest in crowd)
