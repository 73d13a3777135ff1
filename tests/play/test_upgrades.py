"""A waiting run under a changed runtime does what it did before, or does not go on."""

import json
from pathlib import Path

import pytest

from gsruntime import AnswerError, Limits, Runtime, Source, StorageError, StoredRun, World
from gsruntime.language.loading import pinning
from gsruntime.play import formats, slice, slice_keys

RELEASED = json.loads((Path(__file__).parents[1] / "fixtures/released_runs.json").read_text())
ASK = 'gsGetText(CALLER, "Well?", "no");'
READS = 'if (1) { Integer i = 0; while (i < 500) { i += 1; gsGetKV(CALLER, "Gold", "0"); } }'


def answer(runtime, run):
    return runtime.answer(run.prompt.id, "yes", run.prompt.to)


def released(world, name):
    """Stores a run that the first release's own code wrote, and gives its prompt."""
    row, sources = RELEASED[name]
    world.runs.save(stored := StoredRun(*row), sources)
    return formats.prompt_of(stored)


def alter(monkeypatch, name, text):
    """Makes a builtin give another result, in programs compiled from here on."""
    from gsruntime.language.loading import programs

    check = programs.check

    def altered(request, *rest):
        source = Source(request.source.text.replace(name, text), request.source.name)
        return check(request._replace(source=source), *rest)

    monkeypatch.setattr(programs, "check", altered)


@pytest.mark.parametrize(
    "use",
    ['gsSetKV(CALLER, "X", n);', 'gsSayAsChar(CALLER, "" + n);', 'gsGetText(CALLER, "" + n);'],
)
def test_other_rounding_in_any_slice_is_noticed(runtime, world, clock, ada, monkeypatch, use):
    run = answer(runtime, runtime.start(Source(f"Integer n = gsRound(2.6); {use} {ASK * 2}"), ada))
    alter(monkeypatch, "gsRound", "gsFloor")
    with pytest.raises(StorageError, match="Slice 1 asks, writes or says"):
        answer(Runtime(world, clock=clock), run)


@pytest.mark.parametrize("ask", [ASK, 'gsGetText(CALLER, "Well?");'])
def test_another_shuffle_ends_the_run_and_keeps_it(runtime, world, clock, ada, monkeypatch, ask):
    script = Source('gsSetKV(CALLER, "X", gsJoin(gsShuffle([1, 2, 3, 4, 5]), ""));' + ask)
    run = runtime.start(script, ada, context="hall")
    stored, draw = world.runs.load(run.id), slice.Slice.draw
    monkeypatch.setattr(slice.Slice, "draw", lambda self, count: (draw(self, count) + 1) % count)
    assert [(each.id, each.ends) for each in runtime.verify()] == [(run.id, True)]
    assert runtime.tick() == [] and world.runs.load(run.id) == stored
    clock.now = run.prompt.deadline
    (ended,) = runtime.tick()
    assert ended.error and [(each.to, each.context) for each in ended.notices] == [(ada, "hall")]
    assert world.runs.load(run.id).record == stored.record and not world.runs.started_by(ada.id)
    assert runtime.tick() == runtime.verify() == []
    with pytest.raises(AnswerError):
        answer(runtime, run)


@pytest.mark.parametrize("part", ["record", "prompt", "sources"])
def test_a_damaged_run_ends_and_spoils_no_other(db, clock, gsr, part):
    with World(db) as world:
        ada = world.load_sample().character("Ada")
        run = Runtime(world, clock=clock).start(Source(ASK), ada)
        assert gsr("world", "verify", "--db", db).exit_code == 0
        with world.transaction():
            stored = world.runs.load(run.id)
            parts = stored._asdict() | {"sources": world.runs.sources(stored.program), part: "?"}
            sources = parts.pop("sources")
            world.runs.remove(run.id)
            world.runs.save(StoredRun(**parts), sources)
        result = gsr("world", "verify", "--db", db, "--json")
        assert result.exit_code == 1 and [each["id"] for each in result.data["stuck"]] == [run.id]
        clock.now = run.prompt.deadline
        strict = Runtime(world, clock=clock, limits=Limits(waiting_runs=1))
        assert [each.notices[0].to for each in strict.tick()] == [ada]
        assert strict.start(Source(ASK), ada).prompt
        again = Runtime(world, clock=clock).start(Source(ASK), ada)
        assert answer(Runtime(world, clock=clock), again).status == "done"


@pytest.mark.parametrize(("price", "fits"), [(4_000, True), (40_000, False)])
def test_a_dearer_key_read_gets_through_within_bounds(runtime, ada, monkeypatch, price, fits):
    run = runtime.start(Source(READS + ASK + ASK), ada)
    monkeypatch.setattr(slice_keys, "STEPS_PER_ACCESS", price)
    assert (runtime.verify() == []) is fits
    assert not fits or answer(runtime, answer(runtime, run)).status == "done"


def test_limits_and_what_was_spent_stay_with_the_run(world, ada):
    tight, loose = Runtime(world, limits=Limits(steps=9_000, messages=1)), Runtime(world)
    say = 'gsSayAsChar(CALLER, "Hi");'
    for work, limit in ((say, "messages"), (READS, "steps")):
        run = tight.start(Source((work + ASK) * 4), ada)
        while run.prompt:
            run = answer(loose, run)
        assert limit in run.error.message
        assert answer(tight, loose.start(Source(work * 4 + ASK + work), ada)).status == "done"


@pytest.mark.parametrize("at_first", [True, False])
def test_a_host_may_add_or_drop_may_write(world, ada, at_first):
    plain = Runtime(world)
    world.may_write = lambda character, key: True
    first, second = (Runtime(world), plain) if at_first else (plain, Runtime(world))
    run = first.start(Source(('gsSetKV(CALLER, "X", 1d6);' + ASK) * 2), ada)
    assert answer(first, answer(second, run)).status == "done"


def test_a_later_format_reads_this_one(runtime, ada, monkeypatch):
    run = runtime.start(Source(ASK), ada)
    monkeypatch.setattr(formats, "FORMAT", 3)
    assert answer(runtime, run).status == "done"


def test_sources_keep_their_language(runtime, world, clock, ada, monkeypatch):
    from gsruntime.language.loading import programs

    old, new = (runtime.start(Source(ASK, _language=version), ada) for version in (1, 99))
    clock.now, left, stored = new.prompt.deadline, {}, world.runs.load(new.id)
    check, seen = programs.check, []
    monkeypatch.setattr(pinning, "LANGUAGE", 98)
    monkeypatch.setattr(
        programs, "check", lambda r, *rest: seen.append(r.source) or check(r, *rest)
    )
    ticked = Runtime(world, clock=clock).tick(on_error=left.__setitem__)
    assert [(each.id, each.status) for each in ticked] == [(old.id, "done")]
    assert [source.language for source in seen] == [1]
    assert "Upgrade" in str(left[new.id]) and world.runs.load(new.id) == stored


def test_a_keyword_that_ignores_the_language_is_found(runtime, world, ada, monkeypatch):
    runtime.start(Source("Integer each = 1;" + ASK), ada)
    alter(monkeypatch, "each", "while")
    assert ["cannot compile" in each.reason for each in Runtime(world).verify()] == [True]


@pytest.mark.parametrize("name", ['"Bank.pay"', '["Bank.pay"][1d1 - 1]', None])
def test_a_servers_command_is_left_to_the_server(runtime, world, clock, ada, name):
    @runtime.command("Bank.pay", "pure")
    def pay(actor: type(ada)) -> str:
        return "paid"

    if name:
        run_id = runtime.start(Source(f"gsWait(0); gsAPIX(CALLER, {name}, []);"), ada).id
    else:
        run_id = released(world, "command").run
    other, stored, left = runtime.start(Source("gsWait(0);"), ada), world.runs.load(run_id), {}
    ticked = Runtime(world, clock=clock).tick(on_error=left.__setitem__)
    assert [each.id for each in ticked] == [other.id] and "Bank.pay" in str(left[run_id])
    assert world.runs.load(run_id) == stored
    assert [each.status for each in runtime.tick()] == ["done"]


def test_a_format_1_run_goes_on_as_format_2(world, clock, ada, monkeypatch):
    prompt = released(world, "rounding")
    world.may_write = lambda character, key: True
    monkeypatch.setattr(slice_keys, "STEPS_PER_ACCESS", 4_000)
    run = Runtime(world, clock=clock).answer(prompt.id, "yes", ada)
    assert world.runs.load(run.id).record.startswith("2 ")
    assert answer(Runtime(world, clock=clock), run).value == 3


def test_a_format_1_run_must_arrive_at_its_prompt(runtime, world, ada, monkeypatch):
    prompt = released(world, "rounding")
    alter(monkeypatch, "gsRound", "gsFloor")
    with pytest.raises(StorageError, match="another prompt"):
        runtime.answer(prompt.id, "yes", ada)


def test_letters_are_left_for_a_process_that_can_deliver(runtime, world, clock, ada, delivered):
    failing = Runtime(world, clock=clock, deliver=lambda message: 1 / 0)
    failing.start(Source('gsSayAsChar(CALLER, "Hi");'), ada)
    clock.now += 60
    Runtime(world, clock=clock).tick()
    runtime.tick()
    assert [message.text for message in delivered] == ["Hi"]
