"""A script's or a host's own name wins over a builtin's."""

import json

import pytest

from gsruntime import Confinement, Runtime, ScriptError, Source
from gsruntime.language.builtins import BUILTINS
from gsruntime.language.loading.pinning import unpin


def add_one(n: int) -> int:
    return n + 1


@pytest.mark.parametrize("name", BUILTINS)
def test_a_hosts_builtin_wins(runtime, ada, name):
    runtime.builtin("pure", name=name)(add_one)
    assert runtime.start(Source(f"return {name}(1);"), ada).value == 2


@pytest.mark.parametrize("name", BUILTINS)
def test_a_script_wins(runtime, ada, tmp_path, name):
    (tmp_path / f"{name}.gs").write_text("return 7;")
    assert runtime.start(Source(f"return {name}();"), ada).value == 7


def test_a_call_that_cannot_be_the_scripts_is_the_builtins(runtime, ada, tmp_path):
    (tmp_path / "gsAbs.gs").write_text("return 7;")
    (tmp_path / "gsNewLine.gs").write_text('return gsNewLine() + "-";')
    code = "String line() { return gsNewLine(); } return gsAbs(-2) + line() + gsNewLine();"
    assert runtime.start(Source(code), ada).value == "2\n\n-"


def test_a_waiting_run_keeps_the_builtin_that_it_started_with(runtime, world, clock, ada):
    run = runtime.start(Source('Integer n = gsAbs(-5); gsGetText(CALLER, "Well?"); return n;'), ada)
    later = Runtime(world, clock=clock)
    later.builtin("pure", name="gsAbs")(add_one)
    assert later.answer(run.prompt.id, "yes", ada).value == 5


def test_a_run_of_format_1_keeps_the_hosts_builtin(runtime):
    runtime.builtin("pure", name="gsClamp")(add_one)
    own = runtime._programs.environment
    sources = [{"name": "<script>", "text": "return gsClamp(1);"}]
    pin = {"sources": sources, "links": [], "inputs": [], "settings": [], "earlier": None}
    assert unpin(json.dumps(pin), own).environment.builtins["gsClamp"] is own.builtins["gsClamp"]
    assert own.builtins["gsClamp"] is not BUILTINS["gsClamp"]


def test_a_confined_script_does_not_capture_the_calls_of_others(world, ada, tmp_path):
    (tmp_path / "gsNewLine.gs").write_text('return "mine";')
    for name in ("bills", "hosts", "pams"):
        (tmp_path / f"{name}.gs").write_text(f"return gsNewLine(); // {name}")
    bills, pams = Confinement(authors=["bill"]), Confinement(authors=["pam"])
    rights = {"gsNewLine.gs": bills, "bills.gs": bills, "pams.gs": pams}
    runtime = Runtime(world, path=[tmp_path], confine=lambda x: rights.get(x.name.split("/")[-1]))
    results = [runtime.start(name, ada).value for name in ("bills", "hosts", "pams")]
    assert results == ["mine", "\n", "\n"]


def test_a_script_with_a_builtins_name_is_as_confined_as_its_caller(runtime, ada, tmp_path):
    (tmp_path / "gsDo.gs").write_text('gsDo("quit");')
    with pytest.raises(ScriptError, match="may not call gsDo"):
        runtime.start(Source("gsDo();"), ada, confinement=Confinement())


def test_no_wildcard_allows_a_hosts_builtin_that_has_a_standard_name(runtime, ada):
    runtime.builtin("pure", name="gsAbs")(add_one)
    with pytest.raises(ScriptError, match="may not call gsAbs"):
        runtime.start(Source("return gsAbs(1);"), ada, confinement=Confinement())


def test_a_hosts_act_with_a_standard_name_is_not_taken_for_the_event(runtime, ada):
    rooms = []

    @runtime.builtin("acts")
    def gsTeleport(room: int) -> None:
        rooms.append(room)

    run = runtime.start(Source("gsTeleport(3);"), ada)
    assert (rooms, run.events) == ([3], ())
