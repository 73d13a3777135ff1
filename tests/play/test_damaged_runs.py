"""A stored run that was cut or altered is refused, changes nothing, and is kept."""

import json

import pytest

from gsruntime import Runtime, Source, StorageError
from gsruntime.play.formats import _seal

SCRIPT = Source("""
Integer n = 1d6 + gsInteger(gsGetKV(CALLER, "Health.Health"));
gsGetText(gsSelectCharacter(CALLER, "Whom?"), "Well?");
gsAddKV(CALLER, "Health.Health", n);
""")


@pytest.fixture
def refuses(world, ada, bram):
    prompt = Runtime(world).start(SCRIPT, ada, answers=["Bram"]).prompt
    stored = world.runs.load(prompt.run)
    sources = world.runs.sources(stored.program)

    def check(sources=sources, **changes):
        world.runs.remove(stored.id)
        world.runs.save(altered := stored._replace(**changes), sources)
        with pytest.raises(StorageError) as refusal:
            Runtime(world).answer(prompt.id, "", bram)
        assert world.runs.load(stored.id) == altered and "Health.Health" not in world.keys(ada)
        return str(refusal.value)

    check.parts = stored._asdict() | {"sources": sources}
    check.stored = stored
    return check


@pytest.mark.parametrize("part", ["record", "prompt", "program", "sources"])
def test_cut_or_changed_at_any_place(refuses, part):
    text = refuses.parts[part]
    for at in range(len(text)):
        refuses(**{part: text[:at]})
        for wrong in ("8" if text[at] != "8" else "9", "é", "\ud800", ""):
            refuses(**{part: text[:at] + wrong + text[at + 1 :]})


def test_a_newer_format_is_named(refuses):
    assert "Upgrade gsruntime" in refuses(record="3" + refuses.parts["record"][1:])


def test_a_sealed_journal_that_does_not_fit_its_script(refuses):
    parts = refuses.parts
    body = json.loads(parts["record"].split(" ", 2)[2])
    journal = body["journal"]
    without_one = [journal[:at] + journal[at + 1 :] for at in range(len(journal) - 1)]
    for wrong in (*without_one, [7, *journal[1:]], journal[::-1], journal + journal):
        text = json.dumps(body | {"journal": wrong})
        seal = _seal("2", refuses.stored.id, refuses.stored.program, refuses.stored.prompt, text)
        assert "does not fit" in refuses(record=f"2 {seal} {text}")


def test_a_damaged_message_does_not_hold_up_the_others(world, ada, clock, runtime, delivered):
    failing = Runtime(world, clock=clock, deliver=lambda message: 1 / 0)
    failing.start(Source('gsSayAsChar(CALLER, "a"); gsSayAsChar(CALLER, "b");'), ada)
    first, _ = world.runs.unsent(clock.now, 2)
    for at in range(len(first.body)):
        world.runs.post([first._replace(body=first.body[:at])])
        clock.now += 60
        runtime.tick()
    assert [message.text for message in delivered] == ["b"]
