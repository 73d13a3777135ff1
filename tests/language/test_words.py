"""gsMentions and gsMatch."""

import random
import re

import pytest

from gsruntime import Source
from gsruntime.values.words import starred_parts


@pytest.fixture
def call(runtime, ada):
    def call(name, text, other):
        return runtime.start(
            Source(f"return {name}(a, b);"), ada, variables={"a": text, "b": other}
        )

    return call


@pytest.mark.parametrize(
    ("text", "words", "found"),
    [
        ("An echo!", "echo", 1),
        ("echoes", "echo", 0),
        ("OPEN, Sesame.", "open sesame", 1),
        ("sesame open", "open sesame", 0),
        ("a sound", ["echo", "Sound"], 1),
        ("anything", [], 0),
        ("It is 42.", [41, 42], 1),
        ("?!", "", 0),
        ("«CAFE\u0301»", "café", 1),
        ("STRASSE", "straße", 1),
    ],
)
def test_mentions(call, text, words, found):
    assert call("gsMentions", text, words).value == found


@pytest.mark.parametrize(
    ("text", "pattern", "parts"),
    [
        ("Give red key TO Bram!", "give * to *", ["red key", "Bram"]),
        ("give tomato to O'Hara", "give * to *", ["tomato", "O'Hara"]),
        ("give to Bram", "give * to *", []),
        ("please give a to b", "give * to *", []),
        ("bet -5, please", "bet * please", ["-5"]),
        ("Hello!", "hello", ["Hello!"]),
        ("hello you", "hello", []),
        ("Where is Bram?", "where is *?", ["Bram"]),
        ("bet .5", "bet *", [".5"]),
    ],
)
def test_match(call, text, pattern, parts):
    assert call("gsMatch", text, pattern).value == parts


def test_mistakes(call):
    assert "whole words" in call("gsMatch", "a", "go*").error.message


def test_match_agrees_with_a_regular_expression():
    rng = random.Random(2)
    for _ in range(5000):
        text = " ".join(rng.choices("ab", k=rng.randint(0, 9)))
        pattern = rng.choices("aab*", k=rng.randint(0, 5))
        pattern.insert(rng.randint(0, len(pattern)), "*")
        found = re.fullmatch(" ".join(pattern).replace("*", r"(\w(?: \w)*?)"), text)
        assert starred_parts(text, pattern) == ([*found.groups()] if found else [])


def test_a_pattern_that_would_backtrack_for_ever_ends(call):
    assert call("gsMatch", "a " * 5000, "* a " * 1000 + "b").value == []
