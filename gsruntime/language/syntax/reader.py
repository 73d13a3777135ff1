"""Feeds the LALR parser one token at a time, and recovers from syntax errors.

Feeding single tokens lets us tell a map's `{` from a block's, and stop at once on deep brackets.

After a missing `;`, the reader inserts one and goes on. After any other error it does three things:

1. It pops the parser's stack back to the start of the broken statement.
2. It skips the statement's text (see `resumption`).
3. It feeds `if (true)` in its place, so that a block or an `else` after it still parses.

An error that may be only a consequence of the previous one is not reported.
"""

import re
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from lark import Lark, Token, UnexpectedCharacters, UnexpectedToken

from gsruntime.language.syntax import nodes as n
from gsruntime.language.syntax.grammar import Builder, Tokens, UnfinishedText
from gsruntime.language.syntax.mistakes import Mistakes
from gsruntime.values.errors import Problem
from gsruntime.values.files import load_grammar
from gsruntime.values.limits import Limits, breach
from gsruntime.values.source import Source

_COMMENT = r"//[^\n]*|/\*[\s\S]*?(?:\*/|\Z)"
# An unclosed string runs to the end of its line, but does not swallow a { that ends the line.
_TEXT = r'"(?:[^"\\\n]|\\.)*+"|"(?:(?!\{[ \t]*$).)*'
TEXT_OR_COMMENT = re.compile(rf"{_TEXT}|({_COMMENT})", re.MULTILINE)
_PIECE = re.compile(rf"{_TEXT}|{_COMMENT}|[\w$]+|\S", re.MULTILINE)
_BEFORE_A_MAP = frozenset((*"=([,:?+", "return", "in"))
_CONTINUES = frozenset(")]+-*/%&|?:,.<>=")
_HEADS = frozenset(("if", "else", "while", "for"))
_OPENERS = {")": "(", "]": "[", "}": "{"}


class Resumption(NamedTuple):
    """Where parsing goes on. Unless `sure`, this may still be inside the broken statement."""

    offset: int
    sure: bool
    at_block: bool = False


def indent_at(source: Source, offset: int) -> int:
    line = source.line(source.position(offset)[0])
    return len(line) - len(line.lstrip())


def unclosed_braces(text: str) -> int:
    """How many more `{` than `}` the code has. The result may be negative."""
    code = TEXT_OR_COMMENT.sub("", text)
    return code.count("{") - code.count("}")


def resumption(source: Source, start: int, mistake: int, in_block: bool) -> Resumption:
    """Find the end of the statement that begins at `start` and has an error at `mistake`.

    The statement may not lex and its brackets may not match, so indentation decides: it ends before
    the next line that is indented no deeper than its first. It ends sooner at a `;` outside
    brackets, at the `}` of the enclosing block, or at the `{` of its own block.
    """
    text, indent = source.text, indent_at(source, start)
    mistake_line = mistake - source.position(mistake)[1]
    unclosed = dict.fromkeys("([{", 0)
    first, last, end, has_head = "", "", start, False
    for found in _PIECE.finditer(text, start):
        piece, at = found[0], found.start()
        if piece.startswith(("//", "/*")):
            continue
        first, is_past = first or piece, at >= mistake
        has_head |= first != "switch" and (piece == "(" or piece in _HEADS)
        if piece == "{" and has_head and last not in _BEFORE_A_MAP and is_past:
            if last == ")" or text.startswith("\n", found.end()):
                return Resumption(at, True, at_block=True)
        starts_line = at > mistake_line and text.find("\n", end, at) >= 0
        if piece == "}" and not unclosed["{"] and in_block and is_past:
            if not starts_line or indent_at(source, at) != indent or not indent:
                return Resumption(at, starts_line)
        if starts_line and (depth := indent_at(source, at)) <= indent:
            if piece not in _CONTINUES and (piece not in "{}" or depth < indent):
                return Resumption(at, last in (";", "}"))
        if last == ";" and end > mistake and not starts_line and not any(unclosed.values()):
            return Resumption(at, False)
        if piece in unclosed:
            unclosed[piece] += 1
        elif piece in _OPENERS and unclosed[_OPENERS[piece]]:
            unclosed[_OPENERS[piece]] -= 1
        last, end = piece, found.end()
    return Resumption(len(text), False)


MOST_ERRORS = 20
_MOST_SKIPS = 3 * MOST_ERRORS
_BEFORE_A_BLOCK = frozenset((")", ";", "{", "}", "else"))
_MAP_START = re.compile(r'\{\s*"(?:[^"\\\n]|\\.)*"\s*:')
_KINDS = {"if": "IF", "(": "LPAR", "true": "TRUE", ")": "RPAR", "{": "LBRACE", "}": "RBRACE"}


@cache
def _parser() -> Lark:
    path = Path(__file__).with_name("gs.lark")
    return load_grammar(path, lexer="basic", keep_all_tokens=True, transformer=Builder())


class _Stuck(Exception):
    """The parser cannot go on at `offset`. If `is_last`, no recovery is tried."""

    def __init__(self, problem: Problem, offset: int, is_last: bool = False) -> None:
        self.problem, self.offset, self.is_last = problem, offset, is_last


class SourceReader:
    """Parses one source. `seen` holds the accepted tokens, and those inserted have no length.

    `ran_out` becomes true if the first error is that the text ends too soon.
    """

    ran_out = False

    def __init__(self, source: Source, limits: Limits) -> None:
        self.source, self.limits = source, limits
        self.parser: Any = _parser().parse_interactive(source.text)
        self.tokens = Tokens(self.parser, source.text)
        self.seen: list[Token] = []
        self.unclosed: list[Token] = []
        self.problems: list[Problem] = []
        self.mistakes = Mistakes(source, self.seen, self.unclosed)
        self._skips = 0
        self._doubted_from: int | None = None
        self._last_mistake = -1

    @cached_property
    def lacking_braces(self) -> int:
        return unclosed_braces(self.source.text)

    def read(self) -> list[n.Statement]:
        end = len(self.source.text)
        while True:
            try:
                return self._read_on()
            except _Stuck as stuck:
                self._report(stuck.problem, stuck.offset)
                self._skips += 1
                start = self._cut_back(stuck.offset)
                is_enough = len(self.problems) >= MOST_ERRORS or self._skips >= _MOST_SKIPS
                if stuck.is_last or is_enough:
                    self._stand_in(start, at_block=False)
                    self._supply(stuck.offset, *"}" * len(self.unclosed))
                    statements: list[n.Statement] = self.parser.feed_token(_end(end))
                    return statements
                going_on = resumption(self.source, start, stuck.offset, bool(self.unclosed))
                self._stand_in(start, going_on.at_block)
                self.tokens.move_to(going_on.offset)
                self._doubted_from = None if going_on.sure else len(self.seen)

    def _read_on(self) -> list[n.Statement]:
        try:
            for token in self.tokens:
                self._feed(token)
        except UnexpectedCharacters as error:
            at = error.pos_in_stream or 0
            raise _Stuck(self.mistakes.stray_character(at), at) from None
        except UnfinishedText as error:
            problem = self.mistakes.unfinished_text(error.start, error.offset)
            raise _Stuck(problem, error.offset) from None
        end = len(self.source.text)
        if self.source.entry and not self.unclosed and "SEMICOLON" in self.parser.choices():
            self._feed(Token("SEMICOLON", ";", end, end_pos=end))
        statements: list[n.Statement] = self._feed(_end(end))
        return statements

    def _feed(self, token: Any) -> Any:
        text = token.value
        if token.type == "LBRACE" and self._opens_map(token):
            token.type = "MAP_OPEN"
        elif text == "/" and self.source.text.startswith("/*", token.start_pos):
            self.ran_out = not self._skips
            raise _Stuck(self.mistakes.open_comment(token), token.start_pos, is_last=True)
        try:
            result = self.parser.feed_token(token)
        except UnexpectedToken:
            self._supply_semicolon(token)
            return self._feed(token)
        self.seen.append(token)
        if text in ("(", "[", "{"):
            self.unclosed.append(token)
            # Statements and the expressions in them are each allowed the limit.
            if len(self.unclosed) > 2 * self.limits.nesting + 1:
                too_deep = breach(self.limits, "nesting").at(self.mistakes.span(token))
                raise _Stuck(too_deep, token.start_pos, is_last=True)
        elif text in (")", "]", "}"):
            self.unclosed.pop()
        return result

    def _opens_map(self, brace: Token) -> bool:
        if self.tokens.holes:
            return True
        if not self.seen or self.seen[-1] in _BEFORE_A_BLOCK:
            return bool(_MAP_START.match(self.source.text, brace.start_pos or 0))
        return "MAP_OPEN" in self.parser.choices()

    def _supply_semicolon(self, token: Any) -> None:
        """Insert the `;` that is missing before the token. Raise _Stuck if the error is another."""
        is_end = token.type == "$END"
        self.ran_out |= is_end and not self._skips
        problem = self.mistakes.unexpected(token, set(self.parser.choices()))
        stuck = _Stuck(problem, token.start_pos, is_end)
        if problem.code != "missing semicolon" or len(self.problems) + 1 >= MOST_ERRORS:
            raise stuck
        if self._is_doubtful(token.start_pos):
            raise stuck
        at = self.mistakes.span(self.seen[-1]).end
        semicolon = Token("SEMICOLON", ";", at, end_pos=at)
        try:
            self.parser.feed_token(semicolon)
        except UnexpectedToken:
            raise stuck from None
        self.problems.append(problem)
        self.seen.append(semicolon)
        self._last_mistake = token.start_pos
        is_deeper = indent_at(self.source, token.start_pos) > indent_at(self.source, at)
        if is_deeper or "\n" not in self.source.text[at : token.start_pos]:
            self._doubted_from = len(self.seen)
        elif token != "}" and self.lacking_braces > 0 and self._wants_field():
            # A record on one line that stops short lacks its } too, which is the same mistake.
            if "\n" not in self.source.text[self.unclosed[-1].start_pos : at]:
                self.lacking_braces -= 1
                self.unclosed.pop()
                self._supply(at, "}")

    def _is_doubtful(self, offset: int) -> bool:
        """Whether an error here may be only a consequence of an earlier one."""
        if not self.problems:
            return False
        if offset <= self._last_mistake:
            return True
        if self.source.text.startswith(("}", "else"), offset) and self.lacking_braces < 0:
            if self.seen[-1] in (";", "}"):
                return True
        if offset == len(self.source.text) and self._skips and self.unclosed:
            return self.seen[-1] in (";", "{", "}")
        since = self._doubted_from
        return since is not None and not any(each in (";", "{") for each in self.seen[since:])

    def _report(self, problem: Problem, offset: int) -> None:
        if problem.kind == "limit" or not self._is_doubtful(offset):
            self.problems.append(problem)
        self._last_mistake = max(offset, self._last_mistake)

    def _cut_back(self, start: int) -> int:
        """Drop the unfinished statement or field from the parser, and return where it began."""
        state = self.parser.parser_state
        while not ("RETURN" in self.parser.choices() or self._wants_field()):
            state.state_stack.pop()
            part = state.value_stack.pop()
            start = getattr(part, "start_pos", getattr(part, "start", start))
        for tokens in (self.seen, self.unclosed):
            while tokens and self.mistakes.span(tokens[-1]).end > start:
                tokens.pop()
        return start

    def _wants_field(self) -> bool:
        choices = self.parser.choices()
        return "REF" in choices and "RBRACE" in choices and "RETURN" not in choices

    def _stand_in(self, at: int, at_block: bool) -> None:
        if not self._wants_field():
            self._supply(at, "if", "(", "true", ")", *("" if at_block else "{}"))

    def _supply(self, at: int, *words: str) -> None:
        for word in words:
            self.seen.append(Token(_KINDS[word], word, at, end_pos=at))
            self.parser.feed_token(self.seen[-1])


class IndentReader(SourceReader):
    """Reads again a text that lacks a `}`, and uses indentation to find where.

    The `}` belongs before the first line that is indented no deeper than the block's heading.
    """

    def __init__(self, source: Source, limits: Limits) -> None:
        super().__init__(source, limits)
        self._line = self._indent = 0
        self._heads: dict[int, int] = {}
        self._indented: set[int] = set()

    def _feed(self, token: Any) -> Any:
        line = self.source.position(token.start_pos)[0]
        if line > self._line and token.type != "$END":
            self._line = line
            self._close_blocks(token, indent_at(self.source, token.start_pos))
        if token == "{":
            self._heads[token.start_pos] = self._indent
        return super()._feed(token)

    def _close_blocks(self, token: Any, indent: int) -> None:
        if self.seen and self.seen[-1] not in (";", "{", "}"):
            self._indent = min(self._indent, indent)
            return
        self._indent = indent
        while self.lacking_braces > 0 and self.unclosed and "RBRACE" in self.parser.choices():
            opener = self.mistakes.span(self.unclosed[-1]).start
            if indent > self._heads[opener]:
                self._indented.add(opener)
                return
            if opener not in self._indented or (indent == self._heads[opener] and token == "}"):
                return
            end = self.mistakes.span(self.seen[-1]).end
            problem = self.mistakes.missing_brace(self.unclosed[-1])
            if not self._is_doubtful(token.start_pos):
                self.problems.append(problem)
            self.lacking_braces -= 1
            self.unclosed.pop()
            self._supply(end, "}")


def _end(offset: int) -> Token:
    return Token("$END", "", offset, end_pos=offset)
