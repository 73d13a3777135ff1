"""A command that lacks a word."""

import pytest

from gsruntime import Confinement, Source


@pytest.mark.parametrize("confinement", [None, Confinement()])
@pytest.mark.parametrize(
    ("text", "words", "line"),
    [
        ("return ARGS[0] + ARGS[1];", [], "Usage: pay WORD WORD"),
        ("return ARGS[gsLength(ARGS) - 1];", [], "Usage: pay WORD"),
        ("// Pays.\n// Usage: pay NAME COINS\nreturn ARGS[1];", ["Bram"], "Usage: pay NAME COINS"),
        ("String second(List w) {\nreturn w[1];\n}\nsecond(ARGS);", ["a"], "Usage: pay WORD WORD"),
    ],
)
def test_the_caller_reads_a_usage_line(runtime, ada, delivered, text, words, line, confinement):
    runtime.start(Source(text, "pay.gs"), ada, words=words, confinement=confinement)
    assert [(x.to, x.text, x.for_staff) for x in delivered] == [(ada, line, False)]


def test_another_list_is_the_scripts_own_mistake(runtime, ada, delivered):
    runtime.start(Source("List own = [ARGS[0]];\nreturn own[1];"), ada, words=["a"])
    assert delivered[0].for_staff and "no item 1" in delivered[0].text
