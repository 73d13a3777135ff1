"""Joins pygls to the documents. Everything but odds runs on one event loop, in order."""

import asyncio
import gc
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import (
    JsonRpcException,
    JsonRpcInvalidParams,
    JsonRpcInvalidRequest,
    JsonRpcServerNotInitialized,
)
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol

from gsruntime.editor.server import requests
from gsruntime.editor.server.documents import Document, Documents, read_capabilities
from gsruntime.editor.server.hover import HoverOdds, plain_sum
from gsruntime.editor.server.requests import Publisher, quick_fixes
from gsruntime.values.errors import GSError
from gsruntime.values.text import printable

_REQUESTS: list[tuple[str, Callable[[Documents, Any], object], object]] = [
    (lsp.TEXT_DOCUMENT_COMPLETION, requests.completion, lsp.CompletionOptions([".", '"'])),
    (lsp.TEXT_DOCUMENT_SIGNATURE_HELP, requests.signature, lsp.SignatureHelpOptions(["(", ","])),
    (lsp.TEXT_DOCUMENT_DEFINITION, requests.definition, None),
    (lsp.TEXT_DOCUMENT_REFERENCES, requests.references, None),
    (lsp.TEXT_DOCUMENT_PREPARE_RENAME, requests.prepare_rename, None),
    (lsp.TEXT_DOCUMENT_RENAME, requests.rename, None),
    (lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL, requests.document_symbols, None),
    (lsp.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, requests.semantic_tokens, requests.LEGEND),
    (lsp.TEXT_DOCUMENT_FORMATTING, requests.formatting, None),
    (
        lsp.TEXT_DOCUMENT_CODE_ACTION,
        quick_fixes,
        lsp.CodeActionOptions([lsp.CodeActionKind.QuickFix]),
    ),
]
# Many clients do not watch files, and none watches a --path outside its folders.
_DISK_SECONDS = 2


class _Refusal(JsonRpcException):
    """A request that was understood and cannot be done, with the reason for the user."""

    CODE = lsp.LSPErrorCodes.RequestFailed


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except GSError as error:
        raise _Refusal(printable(str(error))) from None


def _is_fault(record: logging.LogRecord) -> bool:
    return not (record.exc_info and isinstance(record.exc_info[1], _Refusal))


class _Protocol(LanguageServerProtocol):
    def handle_message(self, message: Any) -> None:
        """pygls does not enforce the order of initialize, other messages and shutdown."""
        method = getattr(message, "method", None)
        error = self._out_of_order(method) if method not in (None, lsp.EXIT) else None
        if error is None:
            super().handle_message(message)
        elif hasattr(message, "id"):
            self._send_response(message.id, error=error.to_response_error())

    def _out_of_order(self, method: str | None) -> JsonRpcException | None:
        if self._shutdown:
            return JsonRpcInvalidRequest("The server has been shut down.")
        is_initialized = self._workspace is not None
        if method == lsp.INITIALIZE:
            return JsonRpcInvalidRequest("initialize came twice.") if is_initialized else None
        return None if is_initialized else JsonRpcServerNotInitialized()

    def structure_message(self, data: dict[str, Any]) -> Any:
        """pygls leaves a request unanswered if its parameters have the wrong form."""
        try:
            return super().structure_message(data)
        except JsonRpcException:
            if "id" in data and "method" in data:
                self._send_response(data["id"], error=JsonRpcInvalidParams().to_response_error())
            raise


class _Server:
    def __init__(self, documents: Documents, odds: HoverOdds) -> None:
        # pygls applies a partial change by Python's lines, which are not the protocol's.
        whole = lsp.TextDocumentSyncKind.Full
        self.pygls = LanguageServer("gsr", version("gsruntime"), whole, protocol_cls=_Protocol)
        self.was_shut_down = False
        self._documents = documents
        self._publisher = Publisher(documents, self.pygls.text_document_publish_diagnostics)
        for method, answer, options in _REQUESTS:
            self._answer(method, answer, options)
        notices: dict[str, Callable[[Any], None]] = {
            lsp.INITIALIZE: self._initialize,
            lsp.INITIALIZED: self._initialized,
            lsp.SHUTDOWN: self._shut_down,
            lsp.TEXT_DOCUMENT_DID_OPEN: self._edited,
            lsp.TEXT_DOCUMENT_DID_CHANGE: self._edited,
            lsp.TEXT_DOCUMENT_DID_CLOSE: self._closed,
            lsp.TEXT_DOCUMENT_DID_SAVE: self._refresh,
            lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES: self._refresh,
            lsp.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS: self._set_roots,
        }
        for method, notice in notices.items():
            # pygls sets attributes on a handler, which a bound method cannot have.
            self.pygls.feature(method)(lambda params, notice=notice: notice(params))

        @self.pygls.feature(lsp.TEXT_DOCUMENT_HOVER)
        async def hover(params: lsp.HoverParams) -> lsp.Hover | None:
            with _refusing():
                return await requests.hover(documents, odds, params)

        @self.pygls.feature(lsp.WORKSPACE_SYMBOL)
        async def symbols(params: lsp.WorkspaceSymbolParams) -> list[lsp.SymbolInformation]:
            return await requests.workspace_symbols(documents, params)

    def _answer(
        self, method: str, answer: Callable[[Documents, Any], object], options: object
    ) -> None:
        # If `params` were an `object`, pygls would pass the server for it.
        @self.pygls.feature(method, options)
        def handler(params: Any) -> object:
            with _refusing():
                return answer(self._documents, params)

    def _initialize(self, params: lsp.InitializeParams) -> None:
        agreed = self.pygls.workspace.position_encoding
        self._documents.encoding = lsp.PositionEncodingKind(agreed).value
        self._documents.client = read_capabilities(params.capabilities)
        self._set_roots(params)

    def _initialized(self, _: object) -> None:
        if self._documents.client.watches_files:
            files = lsp.DidChangeWatchedFilesRegistrationOptions([lsp.FileSystemWatcher("**/*.gs")])
            watch = lsp.Registration("scripts", lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES, files)
            self.pygls.client_register_capability(lsp.RegistrationParams([watch]))
        self._watch_disk()

    def _watch_disk(self) -> None:
        if not self.was_shut_down:
            self._refresh(None)
            asyncio.get_running_loop().call_later(_DISK_SECONDS, self._watch_disk)

    def _shut_down(self, _: object) -> None:
        self.was_shut_down = True

    def _set_roots(self, _: object) -> None:
        known = self.pygls.workspace
        folders = [folder.uri for folder in known.folders.values()]
        self._documents.set_roots(folders or ([known.root_uri] if known.root_uri else []))
        self._refresh(None)

    def _edited(
        self, params: lsp.DidOpenTextDocumentParams | lsp.DidChangeTextDocumentParams
    ) -> None:
        uri, number = params.text_document.uri, params.text_document.version
        text = self.pygls.workspace.get_text_document(uri).source
        self._publisher.edited(self._documents.update(Document(uri, number, text)))

    def _closed(self, params: lsp.DidCloseTextDocumentParams) -> None:
        self._documents.close(params.text_document.uri)
        self._publisher.closed(params.text_document.uri)

    def _refresh(self, _: object) -> None:
        self._publisher.refresh(self._documents.open)


def _warm_up(documents: Documents) -> None:
    """Loads the grammars now, so that the first hover does not wait for them."""
    plain_sum("1d6")
    documents.update(Document("untitled:", 0, "return 1d6;"))
    documents.workspace.problems(documents.path("untitled:"))
    documents.close("untitled:")
    # The protocol's thousands of classes would make each full collection a noticeable pause.
    gc.freeze()


def serve(path: Sequence[Path], privileged: bool) -> bool:
    """Serve on standard input and output. False if the client left without a shutdown."""
    documents = Documents(path, privileged)
    logging.getLogger("pygls.protocol.json_rpc").addFilter(_is_fault)
    with closing(HoverOdds()) as odds:
        server = _Server(documents, odds)
        _warm_up(documents)
        server.pygls.start_io()
    return server.was_shut_down
