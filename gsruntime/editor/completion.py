"""Completion and signature help, for the language server and the REPL.

The words before the cursor say what kind of name is wanted. After a `.`, the type of what comes
before it is needed. The checker finds that by checking the expression alone, as if it were typed
into a REPL after the script's definitions.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from gsruntime.editor.analysis import Analyser, CheckedText
from gsruntime.editor.cursor import Bracket, Cursor
from gsruntime.editor.help import GIVEN_DOCS, KEYWORD_DOCS, doc_of
from gsruntime.editor.names import Definition, defined, member_of
from gsruntime.editor.results import Completion, Kind, Signature
from gsruntime.language.builtins.builtin import Builtin, Trait
from gsruntime.language.compiler.program import declared_type
from gsruntime.language.resolve.request import Request
from gsruntime.language.resolve.symbols import ALWAYS_THERE, Module, Symbol
from gsruntime.language.syntax import nodes as n
from gsruntime.language.syntax.mistakes import KEYWORDS
from gsruntime.session import Session
from gsruntime.tools.reference import parameter_text
from gsruntime.values.errors import GSError
from gsruntime.values.kinds import TYPES
from gsruntime.values.source import Source
from gsruntime.values.types import Type


@dataclass
class Surroundings:
    """The names that a text may use: the definitions of `module`, variables, scripts and keys."""

    analyser: Analyser
    sources: tuple[Source, ...]
    folder: Path | None
    module: Module
    variables: Mapping[str, Type]
    scripts: Callable[[], Iterable[str]]
    keys: Callable[[], Mapping[str, str]]
    is_test: bool = False
    is_session: bool = False


class SessionAssistant:
    """Completes a REPL's entries, and keeps the modules that it has checked."""

    def __init__(self, session: Session) -> None:
        programs, self.session = session.runtime._programs, session
        self._analyser = Analyser(programs.environment, programs.finder)

    def completions(
        self, text: str, keys: Mapping[str, str], *, with_scripts: bool = False
    ) -> list[Completion]:
        """What may finish the last word of the text. Any string may hold one of `keys`."""
        session, analyser = self.session, self._analyser
        folder, scripts = session.folder, session.runtime.scripts
        empty, earlier, held = session.script(Source("", folder=folder))
        module = analyser.entry(Request(empty, earlier=earlier)).module
        variables = {name: declared_type(held, name) for name in held}
        around = Surroundings(
            analyser, earlier, folder, module, variables, scripts, lambda: keys, is_session=True
        )
        return Assistant(around, text, len(text)).completions(with_scripts=with_scripts)


class Assistant:
    def __init__(self, around: Surroundings, text: str, offset: int) -> None:
        self.around, self.module, self.cursor = around, around.module, Cursor(text, offset)
        self.builtins = around.analyser.environment.builtins

    def completions(self, *, with_scripts: bool = False) -> list[Completion]:
        """All that may stand here, whatever part of it has been typed."""
        cursor = self.cursor
        if cursor.has_no_names:
            return []
        if cursor.in_string:
            offers = self._in_string()
        elif cursor.previous == ".":
            offers = self._after_dot(cursor.owner())
        elif cursor.previous == "import":
            offers = self._scripts()
        else:
            offers = iter(
                [*self._labels(), *self._names(), *(self._scripts() if with_scripts else ())]
            )
        first: dict[str, Completion] = {}
        for offer in offers:
            first.setdefault(offer.name, offer)
        return list(first.values())

    def signature(self) -> Signature | None:
        call = self.cursor.call
        callee = self._callee(call) if call else None
        if not call or not callee:
            return None
        if isinstance(callee, Builtin):
            label, comment = callee.signature, callee.description
            parameters = {each.name: str(each) for each in callee.parameters}
        else:
            node, thing = callee.node, defined(callee)
            assert thing and callee.span and isinstance(node, n.Function | n.Record)
            source = callee.span.source
            parameters = {each.name.text: parameter_text(source, each) for each in node.parameters}
            result = f"{node.type.text} " if isinstance(node, n.Function) else ""
            label = f"{result}{callee.name}({', '.join(parameters.values())})"
            comment = doc_of(thing, self.builtins).text
        names, active = list(parameters), None
        if call.labels[-1] in names:
            active = names.index(call.labels[-1])
        elif not any(call.labels) and len(call.labels) <= len(names):
            active = len(call.labels) - 1
        return Signature(label, tuple(parameters.values()), active, comment)

    def _offer(self, name: str, kind: Kind, detail: str = "", comment: str = "") -> Completion:
        return Completion(name, kind, self.cursor.start, detail, comment)

    def _described(self, things: Iterable[Definition | None]) -> Iterator[Completion]:
        for thing in filter(None, things):
            doc = doc_of(thing, self.builtins)
            yield self._offer(thing.name, thing.kind, doc.signature, doc.text)

    def _scripts(self) -> Iterator[Completion]:
        return (self._offer(name, "module", "module") for name in self.around.scripts())

    def _members(self, module: Module) -> Iterator[Completion]:
        symbols = *module.constants.values(), *module.functions.values(), *module.records.values()
        is_own = module is self.module
        return self._described(defined(x) for x in symbols if is_own or x.name[0] != "_")

    def _variables(self) -> tuple[dict[str, str], Mapping[str, Type]]:
        """Those that the text declares, and the others in scope."""
        declared, in_function = self.cursor.declarations()
        others = {} if in_function else self.around.variables
        return declared, {name: kind for name, kind in others.items() if name not in declared}

    def _names(self) -> Iterator[Completion]:
        declared, others = self._variables()
        for name, kind in (*declared.items(), *others.items()):
            yield self._offer(name, "variable", str(kind))
        yield from self._members(self.module)
        yield from self._described(map(defined, self.module.imports.values()))
        for name in ALWAYS_THERE:
            yield self._offer(name, "constant", *GIVEN_DOCS[name][1:3])
        for name, builtin in self.builtins.items():
            if self.around.is_test or Trait.ONLY_IN_TESTS not in builtin.traits:
                yield self._offer(name, "builtin", builtin.signature, builtin.description)
        yield from (self._offer(name, "type") for name in (*TYPES, "void"))
        yield from (self._offer(name, "keyword") for name in KEYWORDS)
        yield from (self._offer(x.name, "keyword", "", x.text) for x in KEYWORD_DOCS.values())

    def _imported(self, name: str) -> Module | None:
        if name in self.module.imports:
            return self.module.imports[name].module
        if not self.around.is_session or not name.isidentifier():
            return None
        # `:help` takes a module that is not imported.
        try:
            source = self.around.analyser.find(name, None)
        except GSError:
            return None
        library = self.around.analyser.library(source) if source else None
        return library.modules.get(source) if library and source else None

    def _callee(self, call: Bracket) -> Symbol | Builtin | None:
        *home, name = call.callee
        if not home and name in self.builtins:
            return self.builtins[name]
        module = self._imported(home[0]) if home else self.module
        return module.functions.get(name) or module.records.get(name) if module else None

    def _labels(self) -> Iterator[Completion]:
        call = self.cursor.call
        if not call or call.labels[-1] or not self.cursor.starts_argument(call):
            return
        callee = self._callee(call)
        if isinstance(callee, Symbol) and isinstance(callee.node, n.Function | n.Record):
            for each in callee.node.parameters[call.labels.count(None) - 1 :]:
                if each.name.text not in call.labels:
                    for offer in self._described([member_of(callee, each.name.text)]):
                        yield self._offer(f"{offer.name}:", offer.kind, offer.detail, offer.comment)

    def _typed(self, expression: str) -> tuple[CheckedText, Type | None]:
        declared, others = self._variables()
        words = set(re.findall(r"[\w$]+", expression))
        # Only the types matter, so the errors in these values do not.
        text = "".join(f"{kind} {name} = 0;" for name, kind in declared.items() if name in words)
        source = Source(f"{text} return {expression};", "<completion>", self.around.folder)
        inputs = tuple((name, kind) for name, kind in others.items() if name in words)
        analysis = self.around.analyser.entry(Request(source, inputs, (), self.around.sources))
        last = analysis.statements[-1] if analysis.statements else None
        value = last.value if isinstance(last, n.Return) else None
        return analysis, analysis.type_of(value) if value else None

    def _fields(self, analysis: CheckedText, kind: Type | None) -> Iterator[Completion]:
        record = analysis.record_of(kind)
        for name, each in kind.layout.types.items() if kind and kind.layout else ():
            thing = member_of(record, name)
            comment = doc_of(thing, self.builtins).text if thing else ""
            yield self._offer(name, "field", str(each), comment)

    def _after_dot(self, owner: str) -> Iterator[Completion]:
        if owner:
            fields = list(self._fields(*self._typed(owner)))
            module = None if fields else self._imported(owner)
            yield from self._members(module) if module else fields

    def _in_string(self) -> Iterator[Completion]:
        cursor, call, role = self.cursor, self.cursor.call, None
        callee = self._callee(call) if call and cursor.starts_argument(call) else None
        if call and isinstance(callee, Builtin) and len(call.labels) <= len(callee.parameters):
            parameter = callee.parameters[len(call.labels) - 1]
            role = parameter.role or parameter.name
        elif callee and (signature := self.signature()) and signature.active is not None:
            is_key = re.match(r"String \w*key\b", signature.parameters[signature.active], re.I)
            role = "key" if is_key else None
        if call and role == "field":
            first = cursor.text[cursor.pieces[call.at].end : cursor.pieces[-1].start]
            analysis, items = self._typed(first)
            yield from self._fields(analysis, items.item if items else None)
        elif role == "key" or self.around.is_session:
            yield from (self._offer(key, "key", note) for key, note in self.around.keys().items())
