"""GS for Pygments, which finds it under the name `gs`."""

from typing import Any, ClassVar

from pygments.lexer import RegexLexer, include, words
from pygments.token import Comment, Keyword, Name, Number, Operator, Punctuation, String, Whitespace

from gsruntime.language.resolve.symbols import ALWAYS_THERE
from gsruntime.language.syntax.mistakes import KEYWORDS
from gsruntime.values.kinds import TYPES

__all__ = ["KEYWORDS", "TYPE_WORDS", "WORDS", "GSLexer"]

TYPE_WORDS = (*TYPES, "void")
WORDS = (*KEYWORDS, *TYPE_WORDS, *ALWAYS_THERE)
_END = r"(?![\w$])"


class GSLexer(RegexLexer):
    name = "GS"
    aliases = ["gs"]  # noqa: RUF012 - Pygments declares these as lists
    filenames = ["*.gs"]  # noqa: RUF012
    # Gosu has the same extension.
    priority = 0.1

    tokens: ClassVar[dict[str, Any]] = {
        "root": [
            (r"\s+", Whitespace),
            (r"//.*", Comment.Single),
            (r"/\*[\s\S]*?(?:\*/|\Z)", Comment.Multiline),
            (r'\$"', String.Double, "text"),
            (r'"(?:[^"\\\n]|\\.)*"?', String.Double),
            (r"record(?=\s+[\w$]+\s*\{)|ref(?=\s+(?!in\b)[^\W\d])", Keyword),
            (words(KEYWORDS, suffix=_END), Keyword),
            (words(TYPE_WORDS, suffix=_END), Keyword.Type),
            (words(ALWAYS_THERE, suffix=_END), Name.Builtin.Pseudo),
            (r"gs[A-Z]\w*", Name.Builtin),
            (r"[0-9]+[dD][0-9]+", Number),
            (r"[0-9]+(?![0-9.eEfFdD])", Number.Integer),
            (r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?[fFdD]?", Number.Float),
            (r"[\w$]+(?=\()", Name.Function),
            (r"[\w$]+", Name),
            (r"[-+*/%=!<>&|?:]+?", Operator),
            (r"[()\[\]{},;.]", Punctuation),
        ],
        "text": [
            (r'(?:[^"\\\n{]|\\.?|\{\{)+', String.Double),
            (r"\{", String.Interpol, "hole"),
            (r'["\n]', String.Double, "#pop"),
        ],
        "hole": [
            (r"\{", String.Interpol, "#push"),
            (r"\}", String.Interpol, "#pop"),
            include("root"),
        ],
    }
