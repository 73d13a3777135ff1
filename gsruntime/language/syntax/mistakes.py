"""Words a syntax error, by guessing the writer's mistake from where the parser stopped.

The guesses are tried from the most specific to the most general. The first is syntax borrowed from
another language, such as `struct` or `int[]`. The last says only that a token cannot stand there.
"""

import re
from collections.abc import Sequence
from typing import Any

from attrs import evolve
from lark import Token

from gsruntime.values.errors import Problem
from gsruntime.values.source import Source, Span
from gsruntime.values.text import FENCE_HINT, did_you_mean, has_fence, shorten

_START = r"(?:^|[;{}] )"
_NAME = r"[^\W\d]\w*"
_DECLARE = "Write record Fighter { String name; Integer hp = 10; }"
_CREATE = 'Write Fighter("Pip", hp: 15).'
_COMPREHENSION = "Write [x * 2 for (Integer x in xs) if (x > 0)]."
_REF = "Write ref Fighter first = party[0];"
# A pattern, a message and a hint. The pattern is matched against the last few tokens, joined by
# spaces and ending with the token that the parser refused.
_FOREIGN_SYNTAX = [
    (
        r"\bMap < \w+ ,",
        "A Map has one type, that of its values.",
        "Its keys are Strings: Map<Integer>.",
    ),
    (
        r"\b(List|Map) < (>|[\w .<>]*\w (\w+|=))",
        "A type goes between < and >.",
        "Write List<Integer>.",
    ),
    (rf"(^|[;{{}}(,] ){_NAME} \[ \]", "A type has no [].", "Write List<Integer>."),
    (r"[=(\[,:] new [A-Z]\w*", "GS has no word new.", _CREATE),
    (r"[=(\[,:] [A-Z]\w* \{", "A record's values go in round brackets.", _CREATE),
    (rf"{_START}(struct|class|type|Record) \w+ \{{", "GS calls this a record.", _DECLARE),
    (rf"{_START}record \w+ \( [^{{}}]*\) ;", "A record's fields go in braces.", _DECLARE),
    (
        r"\brecord \w+ \{ ([^{}]*; )?(\w+ ;|const|ref)",
        "A field is a type and a name.",
        _DECLARE,
    ),
    (
        rf"{_START}ref (\w+ =|[\w .<>]+ ;)",
        "A ref needs a type, a name and what it stands for.",
        _REF,
    ),
    (r"\[ [^;{}]+ for \( ref", "A comprehension's item cannot be a ref.", "Use a for loop."),
    (r"\[ [^;{}]+ (for|if) \w+", "A comprehension needs its round brackets.", _COMPREHENSION),
    (r"= \{ [^;{}]+ : [^;{}]+ for", "A comprehension makes only a List.", "Use a for loop."),
    (r"\bfor \( (ref )?[\w .<>]+ :", "A for loop says in, not :.", "Write for (Integer x in xs)."),
    (
        r'[=(\[,:+] [f$] ""|return [f$] ""',
        'Text with holes opens with $".',
        'Write $"{name} wins".',
    ),
]
_MOST_TOKENS = 40


def _foreign_syntax(seen: Sequence[Token], token: Token) -> tuple[str, str] | None:
    """A message and a hint, if the tokens so far end like another language's syntax."""
    tokens = (*seen[-_MOST_TOKENS:], token)
    text = " ".join('""' if each.startswith('"') else each[:20] for each in tokens)
    for pattern, message, hint in _FOREIGN_SYNTAX:
        if re.search(f"(?:{pattern})$", text):
            return message, hint
    return None


KEYWORDS = (
    *("if", "else", "while", "for", "in", "break", "continue"),
    *("return", "import", "const", "true", "false"),
)

_VALUE_ENDS = (
    "NAME",
    "INTEGER",
    "FLOAT",
    "DICE",
    "STRING",
    "TEXT_CLOSE",
    "TRUE",
    "FALSE",
    "STEP",
    "RPAR",
    "RSQB",
    "RBRACE",
)
_CLOSE_THE_HOLE = "Close it with }; for a brace, write {{."
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_OTHER_LANGUAGES = {
    "and": "Write && for and.",
    "or": "Write || for or.",
    "not": "Write ! for not.",
    "elif": "Write else if.",
    "elseif": "Write else if.",
    "then": "GS has no then: write if (test) { ... }.",
    "do": "GS has no do: write while (test) { ... }.",
    "switch": "GS has no switch: write if and else if.",
    "foreach": "Write for (Integer x in list) { ... }.",
}
_STRAY_HINTS = {
    "“”„‘’": 'Use a straight quote, ". Word processors make them curly.',
    "'`": 'Text goes in double quotes: "like this".',
    "−–—": "Use a plain minus, -.",
    "#": "A comment starts with //.",
    "&": "Write && for and.",
    "|": "Write || for or.",
    "^": "gsPow(x, y) raises to a power.",
    "×": "Write * to multiply.",
    "\0": "Save the file as UTF-8.",
}


class Mistakes:
    """Makes a `Problem` for each kind of syntax error.

    `seen` holds the tokens accepted so far, and `unclosed` the brackets among them that are still
    open.
    """

    def __init__(self, source: Source, seen: list[Token], unclosed: list[Token]) -> None:
        self.source, self.seen, self.unclosed = source, seen, unclosed

    def span(self, token: Any) -> Span:
        return Span(self.source, token.start_pos, token.end_pos)

    def _at(self, token: Token, message: str, hint: str | None = None) -> Problem:
        return Problem("syntax", message, self.span(token), hint)

    def _after_last(self, message: str, hint: str | None = None) -> Problem:
        end = self.span(self.seen[-1]).end
        return Problem("syntax", message, Span(self.source, end, end), hint)

    def _missing_semicolon(self) -> Problem:
        return evolve(self._after_last("A ; is missing here."), code="missing semicolon")

    def stray_character(self, offset: int) -> Problem:
        character = self.source.text[offset]
        span = Span(self.source, offset, offset + 1)
        if self.unclosed and self.unclosed[-1].type == "HOLE_OPEN" and character in '"\\':
            hint = _CLOSE_THE_HOLE if character == '"' else "Quotes in a hole need no backslash."
            return self._at(self.unclosed[-1], "This hole is never closed.", hint)
        if character == '"':
            hint = 'End it with " on the same line; \\n makes a new line.'
            return Problem("syntax", "This text is never closed.", span, hint)
        if character in "`~" and has_fence(self.source.line(span.line)):
            return Problem("syntax", "A code fence is not part of a script.", span, FENCE_HINT)
        shown = character if character.isprintable() else f"U+{ord(character):04X}"
        hints = (hint for characters, hint in _STRAY_HINTS.items() if character in characters)
        return Problem(
            "syntax", f"The character {shown} cannot stand here.", span, next(hints, None)
        )

    def unfinished_text(self, start: int, offset: int) -> Problem:
        if self.source.text.startswith("}", offset):
            span = Span(self.source, offset, offset + 1)
            return Problem("syntax", "This } closes nothing.", span, "For a brace, write }}.")
        return self.stray_character(start + 1)

    def open_comment(self, token: Token) -> Problem:
        return self._at(token, "This comment is never closed.", "End it with */.")

    def unexpected(self, token: Token, allowed: set[str]) -> Problem:
        """Explain a token that the parser refused. `allowed` are the kinds that it expected."""
        if found := _foreign_syntax(self.seen, token):
            return self._at(token, *found)
        return (
            self._in_hole_or_record(token)
            or self._foreign_word(token)
            or self._misused_word(token, allowed)
            or self._missing_mark(token, allowed)
            or self._misplaced(token)
        )

    def _statement_so_far(self) -> list[Token]:
        start = len(self.seen)
        while start and self.seen[start - 1] not in (";", "{", "}", "else"):
            start -= 1
        return self.seen[start:]

    def _foreign_word(self, token: Token) -> Problem | None:
        so_far = self._statement_so_far()
        for word in (token, *so_far[-1:], *so_far[:1]):
            if word.lower() in _OTHER_LANGUAGES:
                return self._at(word, f"GS has no word {word}.", _OTHER_LANGUAGES[word.lower()])
        if so_far and so_far[0].type == "NAME" and (token == "{" or len(so_far) <= 2):
            first = so_far[0]
            hint = did_you_mean(first, ("if", "else", "while", "for", "return", "import", "const"))
            if hint and token.type != "$END":
                return self._at(first, f"GS has no word {first}.", hint)
        return None

    def _misused_word(self, token: Token, allowed: set[str]) -> Problem | None:
        last = self.seen[-1] if self.seen else Token("", "")
        so_far = self._statement_so_far()
        kinds = [each.type for each in so_far]
        if token == "=" and last in ("==", "!="):
            return self._at(token, f"GS has no {last}=.", f"Write {last}.")
        if (
            token == "="
            and self.unclosed
            and self.unclosed[-1] == "("
            and self._after_value(allowed)
        ):
            return self._assignment_in_brackets(token)
        if token == "(" and self.seen[-2:-1] == ["."]:
            return self._at(last, "Values have no methods.", f"Write {last}(value, ...).")
        if (
            token in KEYWORDS
            and kinds == ["NAME"]
            and self.span(token).line == self.span(last).line
        ):
            return self._at(token, f"{token} is a keyword, so it cannot be a name.")
        is_typed = kinds[:1] == ["CONTAINER"] and kinds[-2:] == ["MORETHAN", "NAME"]
        if token == ";" and (kinds == ["NAME", "NAME"] or is_typed):
            hint = f"Write {''.join(so_far[:-1])} {last} = ...;"
            return self._at(last, f"{last} needs a first value.", hint)
        if token == "else":
            if "SEMICOLON" in allowed:
                return self._missing_semicolon()
            hint = "Put braces around the statements of the if, and no ; after them."
            return self._at(token, "This else has no if.", hint)
        if last in ("if", "while", "for"):
            return self._at(token, f"A ( must follow {last}.", f"Write {last} (...) {{ ... }}.")
        if token == "in" and "for" in so_far:
            return self._at(last, f"{last} needs a type.", f"Write for (Integer {last} in ...).")
        if kinds[:3] == ["NAME", "NAME", "LPAR"] and self.unclosed[-1:] == ["("]:
            hint = "Write them as in Integer hit(Integer bonus, String name)."
            return self._at(token, "Each parameter needs a type and a name.", hint)
        if (
            token == "+"
            and last == "+"
            and self.source.line(self.span(token).line).rstrip().endswith("++")
        ):
            end = self.span(token).end
            return Problem("syntax", "A ; is missing after ++.", Span(self.source, end, end))
        if token.type == "STEP" or (token == "+" and last == "+"):
            return self._at(token, "++ and -- follow a variable, as a statement: i++;")
        if token == "*" and last == "*":
            return self._at(token, "GS has no **.", "gsPow(x, y) raises to a power.")
        return None

    def _assignment_in_brackets(self, token: Token) -> Problem:
        start = next(at for at, each in enumerate(self.seen) if each is self.unclosed[-1])
        last, hint = self.seen[-1], "To compare, write ==."
        if start and self.seen[start - 1].type == last.type == "NAME":
            if self.seen[-2] in ("(", ","):
                hint = f"To name an argument, write {last}: in place of {last} =. {hint}"
        return self._at(token, "A single = assigns, and cannot do that here.", hint)

    def _in_hole_or_record(self, token: Token) -> Problem | None:
        """A mistake inside the `{...}` of a `$"..."`, in a record, or in the use of `ref`."""
        opener = self.unclosed[-1] if self.unclosed else Token("", "")
        if opener.type == "HOLE_OPEN":
            if self.seen[-1] is opener and token == "}":
                return self._at(opener, "This hole is empty.", "For a brace, write {{ or }}.")
            hint = "gsFixed and gsPadLeft format a value." if token == ":" else _CLOSE_THE_HOLE
            return self._at(token, f"{shorten(token) or 'The end'} cannot stand in a hole.", hint)
        if token.type == "REF" and self.seen[-1] in ("(", ",", ":", "=", "const", "return"):
            hint = "The function's own parameter says ref, so leave it out of the call."
            if self.seen[-1] == "=":
                hint = _REF
            message = "ref belongs before a declaration, a parameter or a for loop's item."
            return self._at(token, message, hint)
        at = next((at for at, each in enumerate(self.seen) if each is opener), 0)
        if at >= 2 and self.seen[at - 2].type == "RECORD" and token in (",", "(", ":"):
            hint = "Write each as Integer hp; or Integer hp = 10;"
            return self._at(token, "A record holds only fields, each ended by a ;.", hint)
        return None

    def _missing_mark(self, token: Token, allowed: set[str]) -> Problem | None:
        if not self.seen:
            return None
        last = self.seen[-1]
        opener = self.unclosed[-1] if self.unclosed else None
        in_brackets = opener is not None and opener.type != "LBRACE"
        ends_value = self._after_value(allowed)
        new_line = self.span(token).line > self.span(last).line
        ends_statement = token in (";", "{", "}", "") or token in KEYWORDS[:-2]
        if ends_value and self._lacks_colon():
            return self._after_last("A : is missing here.", "Write test ? this : that.")
        if opener and in_brackets and ends_value:
            if ends_statement or token in (")", "]"):
                hint = f"It closes the {opener} on line {self.span(opener).line}."
                return self._after_last(f"A {_CLOSERS[opener]} is missing here.", hint)
            if token not in (",", ":", ".", "=", "("):
                return self._after_last("A comma or an operator is missing here.")
        elif ends_value and token not in (")", "]", ",", ":", ".", "=", "{", "(", ";"):
            if not new_line and "STRING" in (last.type, token.type) and not ends_statement:
                return self._after_last("A + or ; is missing here.", "Join text with +.")
            return self._missing_semicolon()
        if token.type == "$END" and opener and not in_brackets and last in (";", "{", "}"):
            return self.missing_brace(opener)
        if "INTEGER" in allowed and "IF" not in allowed:
            return self._after_last(f"A value is missing after {last}.")
        return None

    def _after_value(self, allowed: set[str]) -> bool:
        # The parser may have reduced before it failed, and then allows only what must follow.
        return not allowed.isdisjoint(("PLUS", "SEMICOLON", "RPAR", "RSQB", "COLON", "COMMA")) and (
            self.seen[-1].type in _VALUE_ENDS or self.seen[-1] in ("break", "continue")
        )

    def _lacks_colon(self) -> bool:
        so_far = self._statement_so_far()
        return so_far.count(Token("QMARK", "?")) > so_far.count(Token("COLON", ":"))

    def missing_brace(self, opener: Token) -> Problem:
        end = self.span(self.seen[-1]).end
        hint = f"It closes the {{ on line {self.span(opener).line}."
        return Problem("syntax", "A } is missing here.", Span(self.source, end, end), hint)

    def _misplaced(self, token: Token) -> Problem:
        if token.type == "$END":
            return self._after_last("The script ends in the middle of a statement.")
        if token in (")", "]", "}") and token not in (_CLOSERS[each] for each in self.unclosed):
            return self._at(token, f"This {token} closes nothing.")
        hint = "Remove it." if token == ";" else None
        return self._at(token, f"{shorten(token)} cannot stand here.", hint)
