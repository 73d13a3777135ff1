"""A real `gsr lsp` process behind pygls's own client, with calls that wait for their answers."""

import asyncio
import re
import sys
from itertools import count

from lsprotocol import types as lsp
from pygls.lsp.client import LanguageClient

PATIENCE_SECONDS = 40
CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
LINE_END = re.compile("\r\n|\r|\n")


class Editor:
    is_shut_down = False

    def __init__(
        self, root, *options, encoding="utf-16", markdown=True, watches=False, greets=True
    ):
        self.loop, self.client = asyncio.new_event_loop(), LanguageClient("test", "1")
        self.codec, self.unit = CODECS[encoding]
        self.texts, self.versions, self.published = {}, {}, {}
        self.messages, self.registered = [], []
        self._numbers, self._news = count(1), asyncio.Event()
        on = self.client.feature
        on(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda news: self._receive(news))
        on(lsp.WINDOW_SHOW_MESSAGE)(lambda shown: self.messages.append(shown.message))
        on(lsp.CLIENT_REGISTER_CAPABILITY)(lambda x: self.registered.extend(x.registrations))
        command = sys.executable, "-m", "gsruntime", "lsp", *map(str, options)
        self.wait(self.client.start_io(*command))
        self.process = self.client._server
        self._log = self.loop.create_task(self.process.stderr.read())
        formats = [lsp.MarkupKind.Markdown if markdown else lsp.MarkupKind.PlainText]
        symbol_kinds = lsp.ClientSymbolKindOptions([*lsp.SymbolKind])
        capabilities = lsp.ClientCapabilities(
            general=lsp.GeneralClientCapabilities(position_encodings=[encoding]),
            text_document=lsp.TextDocumentClientCapabilities(
                hover=lsp.HoverClientCapabilities(content_format=formats),
                document_symbol=lsp.DocumentSymbolClientCapabilities(
                    symbol_kind=symbol_kinds, hierarchical_document_symbol_support=True
                ),
                completion=lsp.CompletionClientCapabilities(
                    completion_item_kind=lsp.ClientCompletionItemOptionsKind(
                        [*lsp.CompletionItemKind]
                    )
                ),
                code_action=lsp.CodeActionClientCapabilities(
                    code_action_literal_support=lsp.ClientCodeActionLiteralOptions(
                        lsp.ClientCodeActionKindOptions([lsp.CodeActionKind.QuickFix])
                    )
                ),
                publish_diagnostics=lsp.PublishDiagnosticsClientCapabilities(
                    related_information=True
                ),
            ),
            workspace=lsp.WorkspaceClientCapabilities(
                did_change_watched_files=lsp.DidChangeWatchedFilesClientCapabilities(watches),
                symbol=lsp.WorkspaceSymbolClientCapabilities(symbol_kind=symbol_kinds),
            ),
        )
        if greets:
            self.greet(root, capabilities)

    def greet(self, root, capabilities):
        hello = lsp.InitializeParams(capabilities, root_uri=root.as_uri())
        self.capabilities = self.ask(lsp.INITIALIZE, hello).capabilities
        self.tell(lsp.INITIALIZED, lsp.InitializedParams())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            if not self.is_shut_down:
                self.shut_down()
            self.tell(lsp.EXIT, None)
            self.status, self.log = self.wait(self.process.wait()), self.wait(self._log).decode()
        finally:
            if self.process.returncode is None:
                self.process.kill()
            self.wait(self.client.stop())
            self.loop.close()

    def shut_down(self):
        self.ask(lsp.SHUTDOWN, None)
        self.is_shut_down = True

    def _receive(self, news):
        self.published[news.uri] = news
        self._news.set()

    def wait(self, awaitable):
        return self.loop.run_until_complete(asyncio.wait_for(awaitable, PATIENCE_SECONDS))

    def ask(self, method, params):
        async def asking():
            return await self.client.protocol.send_request_async(method, params)

        return self.wait(asking())

    def tell(self, method, params):
        self.client.protocol.notify(method, params)

    def write(self, uri, text):
        """Opens the document, or replaces its text."""
        number = self.versions[uri] = next(self._numbers)
        if uri in self.texts:
            document = lsp.VersionedTextDocumentIdentifier(number, uri)
            changes = [lsp.TextDocumentContentChangeWholeDocument(text)]
            self.tell(
                lsp.TEXT_DOCUMENT_DID_CHANGE, lsp.DidChangeTextDocumentParams(document, changes)
            )
        else:
            item = lsp.TextDocumentItem(uri, "gs", number, text)
            self.tell(lsp.TEXT_DOCUMENT_DID_OPEN, lsp.DidOpenTextDocumentParams(item))
        self.texts[uri] = text
        return uri

    def close(self, uri):
        del self.texts[uri]
        self.versions[uri] = None
        self.tell(lsp.TEXT_DOCUMENT_DID_CLOSE, lsp.DidCloseTextDocumentParams(named(uri)))

    def problems(self, uri, until=lambda found: True):
        """The diagnostics of the latest text, once they meet the condition."""

        async def waiting():
            while not (
                (news := self.published.get(uri))
                and news.version == self.versions[uri]
                and until(news.diagnostics)
            ):
                self._news.clear()
                await self._news.wait()
            return list(news.diagnostics)

        return self.wait(waiting())

    def position(self, uri, offset):
        lines = LINE_END.split(self.texts[uri][:offset])
        return lsp.Position(len(lines) - 1, len(lines[-1].encode(self.codec)) // self.unit)

    def at(self, uri, marked):
        """The document, and the place of the | in the last such text."""
        offset = self.texts[uri].rindex(marked.replace("|", "")) + marked.index("|")
        return {"text_document": named(uri), "position": self.position(uri, offset)}

    def offset(self, text, position):
        start = [0, *(end.end() for end in LINE_END.finditer(text))][position.line]
        before = text[start:].encode(self.codec)[: position.character * self.unit]
        return start + len(before.decode(self.codec))

    def covered(self, text, span):
        return text[self.offset(text, span.start) : self.offset(text, span.end)]

    def edited(self, text, edits):
        spans = [
            (self.offset(text, x.range.start), self.offset(text, x.range.end), x.new_text)
            for x in edits
        ]
        for start, end, new in sorted(spans, reverse=True):
            text = text[:start] + new + text[end:]
        return text

    def hover(self, uri, marked):
        found = self.ask(lsp.TEXT_DOCUMENT_HOVER, lsp.HoverParams(**self.at(uri, marked)))
        return found.contents.value if found else ""

    def finished_hover(self, uri, marked):
        for _ in range(10 * PATIENCE_SECONDS):
            if "Still working" not in (text := self.hover(uri, marked)):
                return text
            self.wait(asyncio.sleep(0.01))
        raise TimeoutError(text)


def named(uri):
    return lsp.TextDocumentIdentifier(uri)
