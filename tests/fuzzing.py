"""Fuzz targets. Each may raise only gsruntime's own errors.

pip install atheris; python -m tests.fuzzing script|notation|world|policy|rpc -max_total_time=600

It goes on after a finding, and prints the first input that fails at each line.
"""

import io
import json
import re
import sys
import tempfile
import traceback
from contextlib import suppress
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[1]

_GAMES = {
    """Integer face = 1d3; List seen = [face, 2]; Map m = {"a": face};
    gsSetKV(CALLER, "Luck", "" + face);
    if (gsGetChoice(CALLER, "?", ["Keep", "Roll"]) == "Roll") return 1d3;
    return seen[0] + m["a"] + gsInteger(gsGetKV(CALLER, "Luck")) - 2 * face;""": (),
    """Integer coin = 1d2;
    return gsGetInteger(CALLER, "?", 1, 2) == coin;""": "coin",
}
_ASKING = 'gsSetKV(CALLER, "A", "1"); return gsGetChoice(CALLER, "?", ["A", "B"]);'
_RULES = {"write": {"near": ["Health.*", "!x"]}, "speak": ["caller"], "limits": {"dice": 5}}
_REQUESTS = [
    ("start", {"source": _ASKING, "caller": "Ada", "answers": ["A"], "confinement": _RULES}),
    ("start", {"source": _ASKING, "caller": {"name": "Ada"}, "context": "c", "seed": 1}),
    ("start", {"script": "trap", "caller": "Ada", "target": "Bram", "rolls": [2], "words": "a 1"}),
    ("start", {"code": "x", "caller": "Ada", "variables": {"x": [1.5, {"$character": "Ada"}]}}),
    ("start", {"code": "const Integer N = 1; N", "caller": "Ada", "settings": {"N": 2}}),
    ("answer", {"prompt": "PROMPT", "answer": "A", "by": "Ada", "abbreviated": True}),
    ("odds", {"source": _ASKING, "caller": "Ada", "always": {"Ada": ["A"]}, "choose": "first"}),
    ("odds", {"source": "Integer x = 1d6;", "of": ["x"], "given": "x > 1", "sample": 9}),
    ("check", {"source": "Integer x = ;", "gphud": True}),
    ("roll", {"notation": "4d6kh3", "rolls": [1], "seed": 2}),
    ("attach", {"owner": "Bram", "script": "trap", "on": "every 5", "confinement": _RULES}),
    ("detach", {"owner": "Ada", "script": "trap", "on": "touch"}),
    ("fire", {"owner": "Ada", "event": "touch", "target": "Bram", "data": {"a": [1, None]}}),
    ("fire_near", {"character": "Bram", "event": "touch", "data": "x"}),
    ("add_character", {"name": "Eve", "keys": {"a": {"b": 1}}, "place": "inn", "id": 77}),
    ("set", {"character": "Ada", "keys": {"Gold": [1], "x": None}, "place": "inn"}),
    *((name, {"character": "Ada"}) for name in ("get", "prompts", "remove_character")),
    *((name, {}) for name in ("tick", "characters")),
    ("cancel", {"run": "x"}),
]


def _small_runtime(world, **options):
    from gsruntime import Limits, Runtime

    budgets = dict.fromkeys(("steps", "odds_steps", "analysis_steps"), 5000)
    return Runtime(world, limits=Limits(**budgets), **options)


@cache
def _folder():
    folder = tempfile.TemporaryDirectory()
    Path(folder.name, "trap.gs").write_text('gsSayAsChar(CALLER, "" + 1d6);')
    return folder


def _saved(data):
    (path := Path(_folder().name, "input")).write_bytes(data)
    return path


def script(data):
    from gsruntime import GSError, ScriptError, Source, World
    from gsruntime.editor.formatting import formatted

    text = data.decode(errors="replace")
    try:
        once = formatted(text)
    except ScriptError as error:
        assert "meaning" not in str(error) or "meaning" in text
    else:
        assert formatted(once) == once
    world, source = World().load_sample(), Source(text, entry=True)
    runtime, ada = _small_runtime(world, npc=lambda prompt: "1"), world.character("Ada")
    with suppress(GSError):
        problems = runtime.check(source, gphud=True)
        assert all(map(str, problems))
        repr(run := runtime.start(source, ada, seed=1)), str(run.error)
        runtime.odds_series(source, ada)


def suggested(problem):
    """The spellings that a refusal's hint offers."""
    question = re.match(r'Did you mean "(.*)"\?', problem.hint or "", re.DOTALL)
    return question[1].split('" or "') if question else []


def notation(data):
    from gsruntime import WORLD, GSError, ScriptError, Source, World

    runtime, text = _small_runtime(World()), data.decode(errors="replace")
    script = Source("return gsRoll(text);")
    run = runtime.start(script, WORLD, variables={"text": text}, seed=1)
    refusals = [run.error] if run.error else []
    try:
        plain = runtime.notation(text)
    except ScriptError as error:
        refusals.append(error.problem)
    else:
        # What a typed roll accepts, gsRoll reads too, and with the same meaning.
        assert runtime.notation(plain) == plain
        again = runtime.start(script, WORLD, variables={"text": plain}, seed=1)
        assert not again.error or "is unclear" not in again.error.message or "is unclear" in text
        assert run.error or again.error or run.value == again.value
    for problem in refusals if '"' not in text else ():
        for spelling in suggested(problem):
            try:
                runtime.notation(spelling)
            except ScriptError as error:
                raise AssertionError(f"The hint {spelling!r} is refused.") from error
    with suppress(GSError):
        runtime.roll(text, seed=1)
        runtime.odds(script, variables={"text": text})


def world(data):
    from gsruntime import GSError, World

    try:
        text = World().load(_saved(data)).export()
    except GSError:
        return
    assert World().load(_saved(text.encode())).export() == text


@cache
def _waiting_games():
    from gsruntime import Runtime, Source, World

    runtime = Runtime(world := World().load_sample())
    ada, games = world.character("Ada"), {Source(x): hidden for x, hidden in _GAMES.items()}
    return runtime, ada, [(x, y, runtime.start(x, ada, seed=1).prompt) for x, y in games.items()]


def policy(data):
    from gsruntime import GSError, Policy

    runtime, ada, games = _waiting_games()
    try:
        loaded = Policy.load(_saved(data))
    except GSError:
        return
    loaded.save(_saved(b""))
    for source, _, prompt in games:
        with suppress(GSError):
            assert runtime.best_answer(prompt, loaded) in (None, "Keep", "Roll", "1", "2")
            runtime.odds(source, ada, policy=loaded)


def rpc(data):
    from gsruntime import InputError, Source, World
    from gsruntime.adapters.rpc import connection
    from gsruntime.adapters.rpc.connection import (
        INTERNAL_ERROR,
        Dispatcher,
        RpcConnection,
        RpcError,
    )
    from gsruntime.cli.rpc.methods import methods

    runtime = _small_runtime(world := World().load_sample(), path=[_folder().name])
    runtime.triggers.attach(ada := world.character("Ada"), "trap", "touch")
    data = data.replace(b"PROMPT", runtime.start(Source(_ASKING), ada).prompt.id.encode())
    dispatcher, output, raised = Dispatcher(methods(runtime, None)), io.BytesIO(), []

    def dispatch(method, params):
        if "file" in params:
            raise InputError("A fuzzer reads only its own files.")
        try:
            return dispatcher(method, params)
        except Exception as error:
            raised.append(error)
            raise

    RpcConnection(
        connection.read_values(io.BytesIO(data), connection.LONGEST_LINE), output, 1
    ).serve(dispatch)
    for replies in map(json.loads, output.getvalue().splitlines()):
        for reply in replies if isinstance(replies, list) else [replies]:
            if reply.get("error", {}).get("code") == INTERNAL_ERROR:
                foreign = (x for x in raised if not isinstance(x, InputError | RpcError))
                raise next(foreign, AssertionError(reply))


def seeds(target):
    """Valid input, for a fuzzer to change."""
    if target is notation:
        rolls = "4d6kh3+2;d%;4dF−1;2d6r<3!>=5dl1;(1d4+1)*2/-3 [fire] # ouch;6d10ro<=2>=8;0d6"
        rolls += ";4d6-L;2W6 x 1,000 gp;5d10kh(1+2);d66;3d10>=(4+3);2#5+1d20>=15 (adv);1d20ro<1"
        rolls += ";4d6 drop lowest;{3d6}>10;1d20cs>19＋5 to hit;max(1d4d6,1,000);2d10>=8!"
        return [text.encode() for text in rolls.split(";")]
    if target is world:
        tables = (ROOT / "tests/fixtures/realm.toml").read_bytes()
        plain = b'[defaults]\na.b = [1, 2.5]\n[characters."A b"]\nx = 1979-05-27\n[world]\ny = "\\u001b"\n[places]\n"a B" = "inn"'
        start = b'[characters.A]\n[triggers]\nA = [{script = "t", on = '
        rules = b'{write = {near = ["H.*", "!x"]}, speak = ["caller"], builtins = "gs*", limits = {dice = 5}}'
        triggers = [
            start + b'"change H.*", by = "A", confined = %s}]' % rules,
            start + b'"every 15", confined = true}, {script = "u", on = "touch"}]',
            (ROOT / "scripts/dungeon/world.toml").read_bytes(),
        ]
        return [tables, plain, *tables.split(b"\n\n"), *triggers * 3]
    if target is policy:
        runtime, ada, games = _waiting_games()
        found = []
        for source, hidden, _ in games:
            runtime.best(source, ada, max="Ada", hidden=hidden).policy.save(path := _saved(b""))
            found.append(path.read_bytes())
        return found
    if target is rpc:
        requests = [{"jsonrpc": "2.0", "id": 1, "method": x, "params": y} for x, y in _REQUESTS]
        return [json.dumps(each).encode() + b"\n" for each in (*requests, requests[-3:])]
    texts = [path.read_bytes() for path in sorted((ROOT / "tests/language").glob("*.gs"))]
    # A line that uses a record needs the rest of its paragraph.
    cases = [case for text in texts for case in text.split(b"\n\n") if b"record " in case]
    whole = [path.read_bytes() for path in sorted((ROOT / "scripts/dungeon").glob("*.gs"))]
    return [line for text in texts for line in text.split(b"\n") if line] + cases + whole


_ODD_VALUES = [
    *(None, True, 0, -1, 1.5, 2**63, 10**30, [], [[]], [None], [""], {}, {"": {}}, {"id": []}),
    *("", " ", "\0", "\ud800", "²", "x" * 300, "unordered"),
]


def with_odd_value(value, chance):
    """JSON with one part replaced. Changing bytes seldom leaves JSON whole."""
    if not (isinstance(value, dict | list) and value and chance.random() < 0.85):
        return chance.choice(_ODD_VALUES)
    value = value.copy()
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    key = "params" if isinstance(value, dict) and "params" in value else key
    if isinstance(value, dict) and chance.random() < 0.1:
        value[str(chance.choice(_ODD_VALUES))] = value.pop(key)
    else:
        value[key] = with_odd_value(value[key], chance)
    return value


TARGETS = {target.__name__: target for target in (script, notation, world, policy, rpc)}
# The code whose coverage guides each.
_GUIDES = {
    script: ["language.syntax", "language.check", "language.resolve", "editor"],
    notation: ["values.dice", "odds.dice"],
    world: ["world"],
    policy: ["best.policy", "best.playing"],
    rpc: ["adapters.rpc", "cli.rpc", "language.loading", "world"],
}


def main(target, options):
    import logging
    import random

    import atheris
    from atheris.instrument_bytecode import patch_code

    logging.disable()
    valid, failed = seeds(target), set()
    target(valid[0])
    _instrument(tuple(f"gsruntime.{each}" for each in _GUIDES[target]), patch_code)

    def attempt(data):
        try:
            target(data)
        except Exception as error:
            if (line := traceback.extract_tb(error.__traceback__)[-1][:2]) not in failed:
                failed.add(line)
                print(f"FINDING {data!r}", "".join(traceback.format_exception(error, limit=-5)))

    def mutate(data, most, seed):
        if target in (policy, rpc) and seed % 2:
            with suppress(ValueError, RecursionError):
                value = with_odd_value(json.loads(data), random.Random(seed))
                return json.dumps(value).encode()[:most]
        return atheris.Mutate(data, most)

    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(valid):
            Path(corpus, str(number)).write_bytes(seed)
        arguments = [sys.argv[0], corpus, "-timeout=20", *options]
        atheris.Setup(arguments, attempt, custom_mutator=mutate)
        atheris.Fuzz()


def _instrument(packages, patch_code):
    import gc
    from types import FunctionType

    for each in [x for x in gc.get_objects() if type(x) is FunctionType]:
        if (each.__module__ or "").startswith(packages):
            each.__code__ = patch_code(each.__code__, True, True)


if __name__ == "__main__":
    main(TARGETS[sys.argv[1]], sys.argv[2:])
