"""`Workspace`: every question that an editor asks about scripts. It never runs one."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from gsruntime.editor import names
from gsruntime.editor import results as r
from gsruntime.editor.analysis import Analyser, CheckedText, Files, absolute, path_of
from gsruntime.editor.completion import Assistant, Surroundings
from gsruntime.editor.diagnostics import diagnostics
from gsruntime.editor.help import KEYWORD_DOCS, doc_of, known_keys, outline
from gsruntime.editor.names import Mention, Mentions
from gsruntime.editor.odds_question import nodes_at, odds_question
from gsruntime.language.builtins import BUILTINS
from gsruntime.language.builtins.builtin import COMMANDS
from gsruntime.language.loading.finder import Overlay, is_module_name
from gsruntime.language.loading.programs import DECLARED
from gsruntime.language.resolve.request import Environment
from gsruntime.language.resolve.symbols import EVENT, WORDS, span_of
from gsruntime.language.syntax import nodes as n
from gsruntime.values.errors import GSError, InputError
from gsruntime.values.kinds import ANY, List, Map
from gsruntime.values.limits import Limits
from gsruntime.values.source import Source, Span
from gsruntime.values.types import Type

_GIVEN = {WORDS: Type(List, Type(str)), EVENT: Type(Map)}


class Workspace:
    """A project's files, with the editor's unsaved changes. Use it from one thread at a time.

    Modules are looked for in a script's own folder, and then on `path`. References and renaming
    cover the open scripts, those under `roots` or on the path, and those in the same folder.
    `overlay` is as for a `Runtime`, and so can refuse a file.
    """

    def __init__(
        self,
        path: Sequence[Path] = (),
        roots: Sequence[Path] = (),
        privileged: Sequence[Path] | bool = False,
        overlay: Overlay | None = None,
    ) -> None:
        commands = {command.name.casefold(): command for command in COMMANDS}
        self._environment = Environment(Limits(), BUILTINS, commands, DECLARED)
        self._files = files = Files(path, self._environment.limits, privileged, overlay)
        self._analyser = Analyser(self._environment, files)
        self._path, self._roots = [*map(absolute, path)], [*map(absolute, roots)]
        self._mentioned: dict[str, Mentions] = {}

    def update(self, path: Path, text: str) -> None:
        self._files.update(absolute(path), text)

    def close(self, path: Path) -> None:
        self._files.open.pop(absolute(path), None)

    def source(self, path: Path) -> Source:
        """Returns the file's current text, which all offsets refer to."""
        return self._files.source(absolute(path))

    def problems(self, path: Path) -> list[r.Diagnostic]:
        return list(diagnostics(self._analysis(path), self._analyser.find))

    def completions(self, path: Path, offset: int) -> list[r.Completion]:
        """All that may stand here. The editor narrows them to what has been typed."""
        return self._assistant(path, offset).completions()

    def signature(self, path: Path, offset: int) -> r.Signature | None:
        return self._assistant(path, offset).signature()

    def hover(self, path: Path, offset: int) -> r.Hover | None:
        mentions = self._mentions(self.source(path))
        if mention := mentions.at(offset):
            doc = doc_of(mention.thing, BUILTINS)
            return r.Hover(mention.span, doc.signature, doc.text)
        analysis = mentions.analysis
        for node in nodes_at(analysis.statements, offset)[-1:]:
            span = span_of(analysis.source, node)
            kind = analysis.type_of(node) if isinstance(node, n.Expression) else None
            if kind and kind.kind is not ANY:
                return r.Hover(span, str(kind))
            word = re.match(r"(?:for\s*\(\s*)?(ref|record)\s", span.text)
            if word and word.start(1) <= offset - node.start <= word.end(1):
                place = Span(span.source, node.start + word.start(1), node.start + word.end(1))
                return r.Hover(place, KEYWORD_DOCS[word[1]].signature, KEYWORD_DOCS[word[1]].text)
        return None

    def odds_question(self, path: Path, offset: int) -> r.OddsQuestion | None:
        return odds_question(self._analysis(path), offset)

    def definition(self, path: Path, offset: int) -> r.Location | None:
        mention = self._mentions(self.source(path)).at(offset)
        span = mention.thing.span if mention else None
        return r.Location(path_of(span.source), span) if span else None

    def references(self, path: Path, offset: int, definition: bool = True) -> list[r.Location]:
        if not (mention := self._mentions(self.source(path)).at(offset)):
            return []
        found = names.mentions_of(mention.thing, self._users(mention))
        spans = (x.span for x in found if definition or x.span != mention.thing.span)
        return [r.Location(path_of(span.source), span) for span in spans]

    def renamable(self, path: Path, offset: int) -> Span:
        """The name that `rename` would change. Raises InputError with the reason if none."""
        return self._renamable(path, offset).span

    def rename(self, path: Path, offset: int, name: str) -> dict[Path, list[r.Edit]]:
        """Raises InputError with the reason if the scripts would not mean the same."""
        mention = self._renamable(path, offset)
        thing = mention.thing
        if name == thing.name:
            return {}
        names.check_new_name(thing, name, self._environment)
        scripts = self._users(mention)
        found = names.mentions_of(thing, scripts)
        names.check_all_found(thing, found, scripts)
        edits: dict[Path, list[r.Edit]] = {}
        for each in found:
            edits.setdefault(path_of(each.span.source), []).append(r.Edit(each.span, name))
        kept = dict(self._files.open)
        try:
            for file, changes in edits.items():
                self.update(file, r.edited(changes))
            for before in scripts:
                after = self._mentions(self.source(path_of(before.analysis.source)))
                names.check_same_meaning(before, after, thing.name, name)
        finally:
            self._files.open = kept
        return edits

    def symbols(self, path: Path) -> list[r.Outline]:
        return list(outline(self._analysis(path)))

    def tokens(self, path: Path) -> list[r.Token]:
        mentions = self._mentions(self.source(path)).own
        return [
            r.Token(x.span, x.thing.kind, x.span == x.thing.span) for x in mentions if not x.quoted
        ]

    def _analysis(self, path: Path) -> CheckedText:
        return self._analyser.script(self.source(path))

    def _mentions(self, source: Source) -> Mentions:
        analysis, known = self._analyser.script(source), self._mentioned.get(source.name)
        if not known or known.analysis is not analysis:
            known = self._mentioned[source.name] = Mentions(analysis)
        return known

    def _renamable(self, path: Path, offset: int) -> Mention:
        if not (mention := self._mentions(self.source(path)).at(offset)):
            raise InputError("There is no name here that the checker knows.")
        names.check_renamable(mention.thing)
        return mention

    def _sources(self, *folders: Path) -> Iterator[Source]:
        files = self._files
        beside = (path for folder in (*folders, *self._path) for path in files.beside(folder))
        for path in dict.fromkeys((*files.open, *beside, *files.under(self._roots))):
            # What cannot be read cannot be run either.
            with suppress(GSError):
                yield files.source(path)

    def _users(self, mention: Mention) -> list[Mentions]:
        """Returns the scripts that may refer to the same definition as this mention."""
        thing = mention.thing
        here = mention.span.source
        if thing.kind == "variable" and not thing.is_shared:
            return [self._mentions(here)]
        home = thing.span.source if thing.span else here
        sources = dict.fromkeys(
            (here, home, *self._sources(path_of(here).parent, path_of(home).parent))
        )
        if thing.is_shared and thing.span:
            return self._sharing(here, list(sources))
        analyses = (self._analyser.script(x) for x in sources if thing.name in x.text)
        return [self._mentions(x.source) for x in analyses if not thing.span or home in x.modules]

    def _sharing(self, source: Source, others: list[Source]) -> list[Mentions]:
        """The scripts that are joined to this one by calls, in either direction."""
        found = [source]
        for each in found:
            found += [
                x.source
                for x in self._analyser.script(each).linker.scripts
                if x.source not in found
            ]
            call = re.compile(rf"(?<![\w$.]){re.escape(path_of(each).stem)}\s*\(")
            for other in others:
                if other not in found and call.search(other.text):
                    if any(x.source == each for x in self._analyser.script(other).linker.scripts):
                        found.append(other)
        return [self._mentions(each) for each in found]

    def _assistant(self, path: Path, offset: int) -> Assistant:
        path, analysis = absolute(path), self._analysis(path)
        source, folder = analysis.source, path.parent
        top_level = next((named for scope, named in analysis.notes.scopes if scope.uses), {})

        def scripts() -> list[str]:
            beside = (x.stem for x in self._files.beside(folder) if is_module_name(x.stem))
            own = (name for name in beside if not name.endswith("_test"))
            return sorted({*own, *self._files.names()} - {path.stem})

        around = Surroundings(
            self._analyser,
            (source,),
            folder,
            analysis.module,
            {name: variable.type for name, variable in top_level.items()} | _GIVEN,
            scripts,
            lambda: known_keys(folder, self._sources(folder), BUILTINS),
            source.is_test,
        )
        return Assistant(around, source.text, max(0, min(offset, len(source.text))))
