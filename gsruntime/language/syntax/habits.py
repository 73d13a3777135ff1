"""How other languages write records, typed lists, refs and comprehensions, and what GS wants.

Each pattern is matched against the last few tokens, ending with the one that could not stand,
with a space between them.
"""

import re
from collections.abc import Sequence

from lark import Token

_START = r"(?:^|[;{}] )"
_NAME = r"[^\W\d]\w*"
_DECLARE = "Write record Fighter { String name; Integer hp = 10; }"
_CREATE = 'Write Fighter("Pip", hp: 15).'
_COMPREHENSION = "Write [x * 2 for (Integer x in xs) if (x > 0)]."
_REF = "Write void hurt(ref Fighter who) or for (ref Fighter each in party)."
_HABITS = [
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
        r"\brecord \w+ \{ ([^{}]*; )?(\w+ ;|const|ref \w+ \w+)",
        "A field is a type and a name.",
        _DECLARE,
    ),
    (rf"{_START}ref \w+ \w+", "Only a parameter or a for loop's item can be a ref.", _REF),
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


def habit(seen: Sequence[Token], token: Token) -> tuple[str, str] | None:
    """A message and a hint."""
    tokens = (*seen[-_MOST_TOKENS:], token)
    text = " ".join('""' if each.startswith('"') else each[:20] for each in tokens)
    for pattern, message, hint in _HABITS:
        if re.search(f"(?:{pattern})$", text):
            return message, hint
    return None
