"""What the client said that it can take. What it left out gets the protocol's default."""

from collections.abc import Collection
from functools import reduce
from typing import Any, NamedTuple

from lsprotocol import types as lsp

# A client that lists no kinds of completion or symbol knows those of the first protocol version.
_FIRST_KINDS = range(1, 19)


class Capabilities(NamedTuple):
    markdown: bool = False
    nested_symbols: bool = False
    code_actions: bool = False
    related_information: bool = False
    watches_files: bool = False
    completion_kinds: Collection[int] = _FIRST_KINDS
    symbol_kinds: Collection[int] = _FIRST_KINDS
    workspace_symbol_kinds: Collection[int] = _FIRST_KINDS


def read_capabilities(given: lsp.ClientCapabilities) -> Capabilities:
    def declared(path: str) -> Any:
        return reduce(lambda part, name: part and getattr(part, name), path.split("."), given)

    return Capabilities(
        "markdown" in (declared("text_document.hover.content_format") or ()),
        bool(declared("text_document.document_symbol.hierarchical_document_symbol_support")),
        bool(declared("text_document.code_action.code_action_literal_support")),
        bool(declared("text_document.publish_diagnostics.related_information")),
        bool(declared("workspace.did_change_watched_files.dynamic_registration")),
        declared("text_document.completion.completion_item_kind.value_set") or _FIRST_KINDS,
        declared("text_document.document_symbol.symbol_kind.value_set") or _FIRST_KINDS,
        declared("workspace.symbol.symbol_kind.value_set") or _FIRST_KINDS,
    )
