"""Describes what a script holds: help on a name, an outline of its definitions, and known keys."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from gsruntime.editor.analysis import CheckedText, path_of
from gsruntime.editor.names import Definition
from gsruntime.editor.results import Kind, Outline
from gsruntime.language.builtins.builtin import Builtin
from gsruntime.language.compiler.program import declared_type
from gsruntime.language.resolve.symbols import EVENT, WORDS, span_of
from gsruntime.language.syntax import nodes as n
from gsruntime.language.syntax.nodes import decode_text
from gsruntime.session import Session
from gsruntime.tools.reference import (
    Doc,
    builtin_doc,
    comment_above,
    definition_doc,
    opening_comment,
    parameter_text,
)
from gsruntime.values.errors import InputError
from gsruntime.values.source import Source
from gsruntime.values.text import did_you_mean
from gsruntime.world.file import SAMPLE, WorldFile, read_world
from gsruntime.world.keys import BUILT_IN_DEFAULTS

KEYWORD_DOCS = {
    "record": Doc(
        "record",
        "record Fighter { String name; Integer hp = 10; }",
        'Declares a type with named fields. Fighter("Pip", hp: 15) makes one; pip.hp is a field.',
    ),
    "ref": Doc(
        "ref",
        "void hurt(ref Fighter who) { who.hp--; }",
        "Changes to a ref parameter reach the caller's variable, item or field. In"
        " for (ref Fighter each in party), they reach the items. After"
        " ref Fighter first = party[0]; they reach that item.",
    ),
}
GIVEN_DOCS = {
    name: Doc(name, f"{kind} {name}", text)
    for kind, name, text in (
        ("Character", "CALLER", "The character that the script runs for."),
        ("Avatar", "AVATAR", "The person who plays the caller."),
        ("Character", "WORLD", "Holds the keys that belong to no character."),
        ("List<String>", WORDS, "The words that followed the script's name."),
        ("Map", EVENT, "What set off the trigger."),
    )
}
_TRAILING_COMMENT = re.compile(r"[ \t]*[;,]?[ \t]*//(.*)")


def _comment_on(source: Source, node: n.Node) -> str:
    if trailing := _TRAILING_COMMENT.match(source.text, node.end):
        return trailing[1].strip()
    line, column = source.position(node.start)
    return "" if source.line(line)[: column - 1].strip() else comment_above(source, node.start)


def doc_of(thing: Definition, builtins: Mapping[str, Builtin]) -> Doc:
    name, node = thing.name, thing.node
    if thing.kind == "builtin":
        return builtin_doc(builtins[name])
    if thing.span is None:
        return GIVEN_DOCS.get(name) or Doc(name, f"{thing.type or ''} {name}".lstrip(), "")
    source = thing.span.source
    if thing.kind == "module":
        return Doc(name, f"import {name};", opening_comment(source))
    if isinstance(node, n.Function | n.Constant | n.Record):
        doc = definition_doc(source, node)
        return doc._replace(text=doc.text or _comment_on(source, node))
    if isinstance(node, n.Parameter):
        return Doc(name, parameter_text(source, node), _comment_on(source, node))
    if isinstance(node, n.Declare):
        ref = "ref " * isinstance(node, n.Ref)
        return Doc(name, f"{ref}{node.type.text} {name}", _comment_on(source, node))
    if isinstance(node, n.ForEach | n.Comprehension):
        by_ref = isinstance(node, n.ForEach) and node.by_ref
        return Doc(name, f"{'ref ' * by_ref}{node.type.text} {name}", "")
    return Doc(name, f"{thing.type or 'Any'} {name}", "")


def help_in(session: Session, name: str) -> Doc:
    """Returns the REPL's help on a name. Raises InputError, with a near name, if there is none."""
    runtime = session.runtime
    docs = KEYWORD_DOCS | GIVEN_DOCS
    docs |= {doc.name: doc for doc in (*runtime.describe().members, *session.definitions)}
    held = session.script(Source("")).variables
    docs |= {each: Doc(each, f"{declared_type(held, each)} {each}", "") for each in held}
    modules, module = runtime.scripts(), name.partition(".")[0]
    if name not in docs and module in modules:
        docs[module] = described = runtime.describe(module)
        docs |= {f"{module}.{doc.name}": doc for doc in described.members}
    folded = {each.casefold(): each for each in (*docs, *modules)}
    if doc := docs.get(name) or docs.get(folded.get(name.casefold(), "")):
        return doc
    hint = did_you_mean(name, folded.values()) or ":help lists what there is."
    raise InputError(f"There is no help for {name}. {hint}")


def outline(analysis: CheckedText) -> Iterator[Outline]:
    source = analysis.source

    def entry(
        node: n.Declare | n.Parameter | n.Function | n.Record,
        kind: Kind,
        detail: str,
        *children: Outline,
    ) -> Outline:
        return Outline(span_of(source, node.name), kind, span_of(source, node), detail, children)

    for node in analysis.statements:
        if isinstance(node, n.Record):
            fields = (entry(each, "field", each.type.text) for each in node.parameters)
            yield entry(node, "record", "", *fields)
        elif isinstance(node, n.Function):
            yield entry(node, "function", definition_doc(source, node).signature)
        elif isinstance(node, n.Declare):
            yield entry(
                node, "constant" if type(node) is n.Constant else "variable", node.type.text
            )


_LARGEST_WORLD = 1024 * 1024
# One argument, with brackets at most one deep.
_ARGUMENT = r'(?:[^,;()\[\]"]|"[^"\n]*+"|\([^()]*+\)|\[[^\[\]]*+\]){1,200}+,'


def _keys_in(world: WorldFile) -> Iterator[str]:
    for keys in (
        world.defaults,
        world.world,
        *world.characters.values(),
        *world.templates.values(),
    ):
        yield from keys


def _uses(builtins: Mapping[str, Builtin]) -> re.Pattern[str]:
    """Finds keys without parsing, since a workspace may have many scripts, and broken ones."""
    calls = (
        rf"{builtin.name}\s*\((?:{_ARGUMENT}){{{at}}}"
        for builtin in builtins.values()
        for at, parameter in enumerate(builtin.parameters)
        if (parameter.role or parameter.name) == "key"
    )
    return re.compile(rf'(?:{"|".join(calls)})\s*("(?:[^"\\\n]|\\.)++")(?=\s*[,)])')


def known_keys(
    folder: Path, scripts: Iterable[Source], builtins: Mapping[str, Builtin]
) -> dict[str, str]:
    """Returns the keys in the defaults, world files and scripts, each with where it was found."""
    found: list[tuple[str, str]] = []
    for path in sorted(folder.glob("*.toml")):
        # Not every TOML file is a world, and a link may lead out of the folder.
        with suppress(InputError, OSError):
            if path.is_file() and not path.is_symlink() and path.stat().st_size <= _LARGEST_WORLD:
                found += ((key, path.name) for key in _keys_in(read_world(path)))
    found += ((key, "default") for key in (*BUILT_IN_DEFAULTS, *_keys_in(SAMPLE)))
    pattern = _uses(builtins)
    for source in scripts:
        name = path_of(source).name
        found += ((decode_text(text)[0], name) for text in pattern.findall(source.text))
    first: dict[str, tuple[str, str]] = {}
    for key, place in found:
        first.setdefault(key.casefold(), (key, place))
    return dict(first.values())
