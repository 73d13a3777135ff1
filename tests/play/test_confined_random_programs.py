"""Random calls of every builtin, under random rules, in two worlds that differ in secrets.

What the rules allow is worked out here again, from their data, and not by the runtime.
"""

import random
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

from gsruntime import WORLD, Character, Confinement, Runtime, ScriptError, Source, World, as_text
from gsruntime.language.builtins import BUILTINS
from gsruntime.language.builtins.builtin import Effect, Trait
from gsruntime.values.kinds import ANY, List, Map, Odds

REALM = Path(__file__).parents[1] / "fixtures" / "realm.toml"
PEOPLE = ["CALLER", 'gsGetCharacter("Bram")', 'gsGetCharacter("Cy")', "WORLD"]
WHOM = {"Ada": ["caller", "near", "anyone"], "Bram": ["near", "anyone"], "Cy": ["anyone"]}
WHOM["WORLD"] = ["world"]
# Two values of each key. Poison and the Choir add nothing: a readable key shows its bonuses.
KEYS = {
    "Gold": (5, 77),
    "Notes.a": (1, "secret"),
    "Notes.ab": (None, 3),
    "Health.Health": (10, 4),
    "gs.inventories.Bag": ({"Potion": 1}, {"Rope": 2}),
    "gs.sets.Skills": ({"swim": 2}, {"hide": 1}),
    "gs.currencies.Coin": (25, 0),
    "gs.pools.Quests": (1, 2),
    "gs.abilitypoints": (1, 2),
    "gs.zone": ("Town", "Swamp"),
    "gs.groups": ([], ["Choir"]),
    "gs.effects": ({}, {"Poison": 2_000_000}),
}
PATTERNS = ["*", "*", "*", "Notes.*", "gs.*", "Gold", "!gs.*", "!Notes.ab", "!gs.zone", "!Gold"]
TEXTS = {
    "key": ["Gold", "notes.A", "Notes.ab", "Notes.abc", "Health.Health", "gs.zone"],
    "inventory": ["Bag", "Vault"],
    **dict.fromkeys(("set", "source", "target"), ("Skills", "Lore")),
    "item": ["Potion"],
    "currency": ["Coin"],
    "pool": ["Quests"],
    "group": ["Choir", "Crows"],
    "effect": ["Poison"],
    "landmark": ["Temple"],
    "notation": ["1d4"],
    "url": ["https://example.com"],
    "name": ["Bram"],
    "command": ["Health.healRoll", "Roller.rollAgainst", "Configuration.setChar", "Health.set"],
}
LISTS = {
    "who": [f"[{a}, {b}]" for a in PEOPLE[:3] for b in PEOPLE[:3]],
    "arguments": ['["Bram"]', '["Cy", "Gold", 1]', '["Ada", "Notes.a", 1]', "[3]"],
}
CALLABLE = [x for x in BUILTINS.values() if Trait.ONLY_IN_TESTS not in x.traits]
WORLDLY = [x for x in CALLABLE if x.effect is not Effect.PURE or Trait.RUNS_A_COMMAND in x.traits]


def argument(rng, parameter):
    kind, name = parameter.types[0], parameter.name
    if kind is Character:
        return rng.choice(PEOPLE)
    if kind is str or kind is ANY:
        return '"' + rng.choice(TEXTS.get(name, ["1", "swim"])) + '"'
    if kind is List:
        return rng.choice(LISTS.get(name, ['["Gold", "9", "Notes.a", "2"]']))
    return {Map: '{"a": 1}', Odds: "gsOdds(1d4)"}.get(kind, "1")


def statement(rng, builtin):
    required = sum(not x.optional for x in builtin.parameters)
    given = builtin.parameters[: rng.randint(required, len(builtin.parameters))]
    call = f"{builtin.name}({', '.join(argument(rng, x) for x in given)})"
    if builtin.results == (type(None),):
        return f"{call};"
    forms = ["seen += [{}];"] * 3 + ["seen += [gsOutcomes(gsOdds({}))];", "{};"]
    return rng.choice(forms).format(call)


def rules(rng):
    def some(patterns):
        whom = rng.sample(["caller", "near", "anyone", "world"], rng.randint(1, 3))
        return {each: rng.sample(patterns, 2) for each in whom}

    return {
        "read": some(PATTERNS),
        "write": some(PATTERNS),
        "speak": some(["say", "hud", "private"]),
        "prompt": some(["choice", "text", "character"]),
        "builtins": ["*", *BUILTINS],
    }


def allows(rule, who, name):
    def fits(patterns):
        return any(fnmatchcase(name.lower(), each.lower()) for each in patterns)

    lists = [rule.get(whom, []) for whom in WHOM[who.name]]
    return any(fits(each) and not fits(x[1:] for x in each if x[0] == "!") for each in lists)


def outcome(script, data, secrets):
    """All that the run shows, after checking all that it did."""
    world = World().load(REALM)
    world.add_character("Cy", place="far away")
    everyone = [*world.characters(), WORLD]
    ada, confinement, now = everyone[0], Confinement.from_data(data), [1_000_000]
    for who in everyone:
        hidden = {key: secrets and not allows(data["read"], who, key) for key in KEYS}
        world.set(who, {key: values[hidden[key]] for key, values in KEYS.items()})
    world.set(ada, {"gs.permissions": ["*"]})
    before = {who: dict(world.keys(who)) for who in everyone}
    sent, events = [], []
    runtime = Runtime(world, privileged=True, deliver=sent.append, clock=lambda: now[0])
    runtime.on_event(events.append)
    odds = runtime.odds(script, ada, confinement=confinement, choose="default")
    run = runtime.start(script, ada, confinement=confinement, seed=1)
    while run.prompt:
        if (prompt := run.prompt).to:
            is_alone = prompt.kind == "character" and not prompt.options
            run = runtime.answer(prompt.id, "Bram" if is_alone else "1", prompt.to)
        else:
            now[0] += 1
            (run,) = runtime.tick()

    for who in everyone:
        after = dict(world.keys(who))
        changed = {x for x in (*after, *before[who]) if after.get(x) != before[who].get(x)}
        assert all(allows(data["write"], who, key) for key in changed)
    for each in sent:
        if each.kind == "prompt":
            assert allows(data["prompt"], each.to, each.prompt.kind)
        elif each.kind == "notice":
            assert (
                each.to == ada
                or allows(data["prompt"], each.to, "choice")
                or "has ended" in each.text
            )
        else:
            assert allows(data["speak"], each.speaker or each.to, each.kind)
    for event in events:
        if type(event).__name__ == "Teleport":
            assert allows(data["write"], event.character, "gs.place")
        elif type(event).__name__ == "WebsiteOffer":
            assert allows(data["speak"], event.character, "private")
    said = [(each.kind, each.text) for each in sent if each.kind != "notice"]
    errors = [(str(error), chance) for error, chance in odds.errors]
    return (
        run.status,
        as_text(run.value or 0),
        str(run.error),
        said,
        [(as_text(x[0]), x[1]) for x in odds.outcomes],
        errors,
    )


@pytest.mark.parametrize("builtin", CALLABLE, ids=lambda each: each.name)
def test_a_confined_run_neither_changes_nor_learns_what_is_forbidden(builtin):
    rng, played = random.Random(builtin.name), 0
    for _ in range(6 if builtin in WORLDLY else 1):
        calls = [builtin, *rng.sample(WORLDLY, rng.randint(0, 2))]
        text = " ".join(["List seen = [];", *(statement(rng, x) for x in calls), "return seen;"])
        data = rules(rng)
        try:
            first = outcome(Source(text), data, secrets=False)
        except ScriptError as error:
            assert error.problem.kind == "type" and builtin not in WORLDLY, text
            continue
        assert outcome(Source(text), data, secrets=True) == first, (text, data)
        played += 1
    assert played or builtin not in WORLDLY
