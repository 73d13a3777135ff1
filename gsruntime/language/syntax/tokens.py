"""The tokens that lark's lexer cannot make alone: those of `$"..."`, and contextual keywords.

`record`, `ref` and the `List` of `List<` are keywords only before what could never follow a name,
so scripts that use them as names keep their meaning.
"""

import re
from collections.abc import Iterator
from typing import Any

from lark import Token

_GAP = r"(?:\s|//[^\n]*+|/\*[\s\S]*?\*/)*+"
_NAME = r"(?:[^\W\d]|\$)[\w$]*+"
_CONTAINER = "CONTAINER", re.compile(f"{_GAP}<(?!=)")
_KEYWORD_BEFORE = {
    "record": ("RECORD", re.compile(rf"{_GAP}{_NAME}{_GAP}\{{")),
    "ref": ("REF", re.compile(rf"{_GAP}(?!(?:in|for)(?![\w$])){_NAME}")),
    "List": _CONTAINER,
    "Map": _CONTAINER,
}
_TEXT = re.compile(r'(?:[^"\\\n{}]|\\.|\{\{|\}\})*+')


class UnfinishedText(Exception):
    """The `$"` text that opens at `start` cannot go on at `offset`."""

    def __init__(self, start: int, offset: int) -> None:
        self.start, self.offset = start, offset


class Tokens:
    """`holes` has, for each open hole, where its text starts and the braces open within it."""

    def __init__(self, parser: Any, text: str) -> None:
        self._parser, self._text = parser, text
        self._position = parser.lexer_thread.state.line_ctr
        self.holes: list[list[int]] = []

    def move_to(self, offset: int) -> None:
        """The next iteration starts there."""
        self._position.char_pos = offset
        self.holes.clear()

    def __iter__(self) -> Iterator[Token]:
        text, holes, last = self._text, self.holes, ""
        for token in self._parser.lexer_thread.lex(self._parser.parser_state):
            word = token.value
            if word == "$" and text.startswith('"', token.end_pos):
                self._position.feed('"')
                yield Token("TEXT_OPEN", '$"', token.start_pos, end_pos=token.end_pos + 1)
                yield from self._up_to_a_hole(token.start_pos)
            else:
                may_be_keyword = last in ("(", ",", ":") if word == "ref" else last != "."
                if word in _KEYWORD_BEFORE and may_be_keyword:
                    kind, following = _KEYWORD_BEFORE[word]
                    token.type = kind if following.match(text, token.end_pos) else "NAME"
                yield token
                if holes and word in ("{", "}"):
                    holes[-1][1] += 1 if word == "{" else -1
                    if holes[-1][1] < 0:
                        yield from self._up_to_a_hole(holes.pop()[0])
            last = word

    def _up_to_a_hole(self, opened: int) -> Iterator[Token]:
        found = _TEXT.match(self._text, self._position.char_pos)
        assert found
        end, mark = found.end(), self._text[found.end() : found.end() + 1]
        if mark not in ('"', "{"):
            raise UnfinishedText(opened, end)
        self._position.feed(found[0] + mark)
        if found[0]:
            # Quoted, so that no piece of text is taken for a bracket or a keyword.
            yield Token("TEXT", f'"{found[0]}"', found.start(), end_pos=end)
        if mark == "{":
            self.holes.append([opened, 0])
        yield Token("HOLE_OPEN" if mark == "{" else "TEXT_CLOSE", mark, end, end_pos=end + 1)
