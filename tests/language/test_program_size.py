"""Compiling and gsFire are bounded, though neither happens in a script's own steps."""

import pytest

from gsruntime import Confinement, Runtime, ScriptError, Source, World
from gsruntime.language.loading import programs


def dense(count):
    return Source("List x = [0]; Integer i = 0;" + "x[i]++;" * count + "return x[0];")


def test_too_many_tokens_are_refused_before_parsing(runtime):
    (problem,) = runtime.check(Source("(" + dense(37_000).text))
    assert (problem.kind, "tokens" in problem.message) == ("limit", True)


def test_a_confined_script_may_not_compile_to_too_many_nodes(runtime, ada):
    assert runtime.start(dense(300), ada, confinement=Confinement()).value == 300
    with pytest.raises(ScriptError, match="100,000 nodes"):
        runtime.start(dense(1500), ada, confinement=Confinement())
    (problem,) = runtime.check(dense(1500), confinement=Confinement())
    assert problem.kind == "limit"


def test_a_waiting_run_is_compiled_whatever_its_size(runtime, ada, monkeypatch):
    prompt = runtime.start(Source('gsGetText(CALLER, "?");' + dense(5).text), ada).prompt
    monkeypatch.setattr(programs, "most_nodes", lambda *_, **__: 10)
    runtime._programs.clear()
    assert runtime.answer(prompt.id, "x", ada).value == 5
    with pytest.raises(ScriptError, match="too large"):
        runtime.start(dense(5), ada)


@pytest.mark.parametrize(("item", "fits"), [("1", True), ("[]", False), ('{"a": []}', False)])
def test_gsfire_pays_for_inner_lists(item, fits):
    runtime = Runtime(world := World().load_sample())
    text = f'List x = [{item}]; for (Integer i = 0; i < 13; i++) x += x; gsFire(CALLER, "a", x);'
    error = runtime.start(Source(text), world.character("Ada")).error
    assert not error if fits else "steps limit" in error.message
