import json
import subprocess

import pytest

from tests.rpc_client import COMMAND, ROOT, Client, request

ROLL = {"jsonrpc": "2.0", "method": "roll", "params": {"notation": "1d1"}}


@pytest.fixture(scope="module")
def shared():
    with Client("--path", "scripts", "--trust", "combat.attack") as client:
        yield client


@pytest.fixture
def rpc(shared):
    shared.told.clear()
    return shared


@pytest.mark.parametrize("id", [0, -3, 1.5, 2**70, "", "é\u2028", "gsr-1", None])
def test_an_id_comes_back_as_it_was_sent(rpc, id):
    rpc.send(ROLL | {"id": id})
    reply = rpc.read()
    assert set(reply) == {"jsonrpc", "id", "result"}
    assert (reply["id"], type(reply["id"]), reply["result"]["total"]) == (id, type(id), 1)


def test_batches_and_notifications(rpc):
    unknown = {"jsonrpc": "2.0", "method": "nothing"}
    for silent in (ROLL, unknown, ROLL | {"params": {"x": 1}}, [ROLL, unknown], b"  "):
        rpc.send(silent)
    rpc.send([ROLL | {"id": 1}, ROLL, 7, unknown | {"id": 2}, []])
    codes = [(each["id"], each.get("error", {}).get("code")) for each in rpc.read()]
    assert codes == [(1, None), (None, -32600), (2, -32601), (None, -32600)]


def start_with(value):
    start = b'{"jsonrpc":"2.0","id":5,"method":"start","params":{"code":"1","variables":{"x":%s}}}'
    return start % value


BAD_LINES = [
    (b"hello", None, -32700, "not JSON, at character 1"),
    (b'"\xff"', None, -32700, "not UTF-8"),
    (b"x" * (8 * 2**20 + 1), None, -32700, "longer than"),
    (b"x" * 9 * 2**20, None, -32700, "longer than"),
    (b"x" * 8 * 2**20 + b"\r", None, -32700, "not JSON"),
    (b"[" * 200_000, None, -32700, "nested"),
    (start_with(b"NaN"), None, -32700, "NaN"),
    (start_with(b"1e999"), 5, -32602, "too large"),
    (start_with(b"9" * 100_000), 5, -32602, "too large"),
    (start_with(b"9" * 30), 5, -32602, "Cannot pass x"),
    (start_with(b"[" * 99 + b"]" * 99), 5, -32602, "nested"),
    (start_with(b'{"$character":[]}'), 5, -32602, "A character is"),
    (b"[]", None, -32600, "batch"),
    (b"null", None, -32600, "object"),
    (ROLL | {"id": True}, None, -32600, "An id"),
    (ROLL | {"id": 1, "jsonrpc": 2.0}, 1, -32600, "jsonrpc"),
    (ROLL | {"method": 1}, None, -32600, "method"),
    (ROLL | {"id": 1, "params": "1d6"}, 1, -32600, "params"),
    (ROLL | {"id": 1, "params": ["1d6"]}, 1, -32602, "by name"),
    (request(1, "strat"), 1, -32601, "Did you mean start?"),
    (request(1, "_who"), 1, -32601, "no method"),
    (request(1, "roll"), 1, -32602, "needs notation"),
    (request(1, "roll", notation="d6", sed=1), 1, -32602, "Did you mean seed?"),
    (request(1, "roll", notation="d6", seed=True), 1, -32602, "seed must be a whole number"),
    (request(1, "roll", notation="d6", rolls=["1"]), 1, -32602, "array of whole numbers"),
    (request(1, "start", code="1", source="2"), 1, -32602, "twice"),
    (request(1, "start", script="scripts/duel.gs"), 1, -32602, "as file"),
    (request(1, "start", script="combat", caller="Adda"), 1, -32602, "Did you mean Ada?"),
    (request(1, "start", code="1", confinement={"wrte": 1}), 1, -32602, "wrte"),
    (request(1, "odds", code="1 +"), 1, -32000, ""),
    (request(1, "answer", prompt="none", answer="x"), 1, -32001, "No such question"),
]


@pytest.mark.parametrize(("line", "id", "code", "cause"), BAD_LINES, ids=range(len(BAD_LINES)))
def test_a_bad_line_is_named_and_the_process_goes_on(rpc, line, id, code, cause):
    rpc.send(line)
    reply = rpc.read()
    assert (reply["id"], reply["error"]["code"]) == (id, code)
    assert cause in reply["error"]["message"]
    assert rpc("roll", notation="2d6", rolls=[3, 4])["total"] == 7


def test_a_saved_file_of_requests_is_served_to_its_end():
    lines = b"\r\n".join(json.dumps(ROLL | {"id": id}).encode() for id in (1, 2))
    done = subprocess.run(
        [*COMMAND, "rpc"], input=b"\xef\xbb\xbf" + lines, capture_output=True, cwd=ROOT
    )
    assert [json.loads(line)["id"] for line in done.stdout.splitlines()] == [1, 2]
    assert (done.returncode, done.stderr) == (0, b"")


def test_an_attack(rpc):
    rpc("set", character="Bram", keys={"Health.Health": 10})
    run = rpc("start", script="combat", caller=1, target="bram", rolls=[10, 5], context="inn")
    assert rpc.told == [("prompt", run["prompt"])]
    assert rpc("prompts", character="Bram") == rpc("prompts") == {"prompts": [run["prompt"]]}
    assert rpc.error("answer", prompt=run["prompt"]["id"], answer="Block", by="Ada")[0] == -32001
    run = rpc("answer", prompt=run["prompt"]["id"], answer="Block", by={"id": "2"})
    (said,) = run["messages"]
    assert rpc.told[1:] == [("message", said)]
    assert (said["line"], said["context"]) == ("Ada hits Bram's shield for 3 damage.", "inn")
    assert rpc("get", character="Bram")["keys"]["Health.Health"] == "7"


def test_values_pass_both_ways(rpc):
    given = {"party": [{"$character": "Bram"}], "note": {"character": "Bram", "n": 1.5}}
    value = rpc("start", code="[party, note]", variables=given)["value"]
    assert value["data"] == [[{"$character": {"id": "2", "name": "Bram"}}], given["note"]]
    again = rpc("start", code="x", variables={"x": value["data"]})
    assert again["value"] == value


def test_results_are_those_of_the_command_line(rpc, gsr):
    assert rpc("odds", source="2d6") == gsr("odds", "-e", "2d6", "--json").data
    assert rpc("roll", notation="4d6", seed=3) == gsr("roll", "4d6", "--seed", 3, "--json").data
    shown = gsr("run", "-e", "return nothing;", "--json").data
    del shown["kv"]
    assert rpc("start", source="return nothing;") == shown | {"id": None}
    assert rpc("check", source="return nothing;")["errors"] == shown["errors"]


def test_cancel_tick_and_events(rpc):
    run = rpc("start", script="combat")
    assert [rpc("cancel", run=run["id"])["cancelled"] for _ in "12"] == [True, False]
    assert rpc.told[-1][1]["kind"] == "notice"
    run = rpc("start", source='gsWait(1); gsOfferWebsite(CALLER, "https://example.org", "Map");')
    while not (woken := rpc("tick")["runs"]):
        pass
    assert [each["id"] for each in woken] == [run["id"]]
    assert rpc.told[-1] == ("event", woken[0]["events"][0])
    assert rpc.told[-1][1]["character_id"] == "1"


def test_a_confined_run_acts_on_others_only_through_trust(rpc):
    theft = {"source": 'gsSetKV(TARGET, "Gold", 0);', "target": "Bram"}
    assert rpc("start", **theft, confinement="stranger")["status"] == "failed"
    assert rpc("start", **theft, confinement={"write": "near"})["status"] == "done"
    attack = "import combat; combat.attack(CALLER, TARGET);"
    run = rpc("start", source=attack, target="Bram", confinement=True)
    assert rpc("answer", prompt=run["prompt"]["id"], answer="Dodge")["status"] == "done"


def test_a_stored_world_goes_on_after_a_kill(db):
    with Client("--db", db) as first:
        orc = first("add_character", name="Orc", keys={"Health.Health": 20}, id=77)
        prompt = first("start", script="combat", target=77, rolls=[10, 5])["prompt"]
    with Client("--db", db) as second:
        assert second("prompts", character="Orc")["prompts"] == [prompt]
        second("answer", prompt=prompt["id"], answer="Block")
        assert second("get", character=orc)["keys"]["Health.Health"] == "15"


def test_triggers(tmp_path):
    (tmp_path / "echo.gs").write_text('gsSayAsChar(CALLER, TARGET + " said " + EVENT["data"]);')
    with Client("--path", tmp_path) as rpc:
        rpc("add_character", name="Parrot")
        rpc("attach", owner="Parrot", script="echo", on="say")
        assert len(rpc("fire", owner="Parrot", event="say", target="Ada", data="hi")["runs"]) == 1
        rpc("fire_near", character="Bram", event="say", data="yo")
        assert [x["line"] for _, x in rpc.told] == ["Parrot: Ada said hi", "Parrot: Bram said yo"]
        assert rpc("detach", owner="Parrot") == {"detached": 1}
        assert rpc("fire", owner="Parrot", event="say") == {"runs": []}
        rpc("remove_character", character="Parrot")
        assert [each["name"] for each in rpc("characters")["characters"]] == ["Ada", "Bram"]
