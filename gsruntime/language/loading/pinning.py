"""Stores a program with a waiting run, so that any process can compile the same program again.

The stored form is called a pin. It holds the sources, the cells of their tables, the request, the
limits, the declared variables, and the names of the host's builtins and commands that the program
uses. A confined program's pin also holds its confinement and what was trusted when it started. A
pin of format 1 holds only the sources and the request.
"""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

from attrs import asdict, evolve

from gsruntime.language.builtins import BUILTINS
from gsruntime.language.builtins.builtin import COMMANDS
from gsruntime.language.check.confining import Rights
from gsruntime.language.resolve.request import Environment, Request
from gsruntime.values.errors import NeedsOtherRuntime
from gsruntime.values.kinds import TYPE_NAMES, TYPES
from gsruntime.values.plain import decode_type, encode_type
from gsruntime.values.source import LANGUAGE, Source
from gsruntime.values.tables.cells import Cells
from gsruntime.values.text import listed
from gsruntime.world.confinement import stored_confinement

T = TypeVar("T")
# The module that each name gave, as seen from a source or from the runtime itself.
Links = dict[tuple[str, Source | None], Source | None]
# The cells of each table, by its name, its sheet and the script that names it.
Tables = dict[tuple[str, str | None, Source], Cells]

_SOURCE_FIELDS = "name", "text", "entry", "privileged", "language"


class Noting(dict[str, T]):
    """A dict that records which keys were looked up, to learn what a program uses."""

    def __init__(self, entries: Mapping[str, T]) -> None:
        super().__init__(entries)
        self.taken: set[str] = set()

    def __getitem__(self, name: str) -> T:
        self.taken.add(name)
        return super().__getitem__(name)

    def get(self, name: str, default: Any = None) -> Any:
        self.taken.add(name)
        return super().get(name, default)


class Unpinned(NamedTuple):
    """`needs_known` is False for format 1."""

    request: Request
    environment: Environment
    links: Links
    needs_known: bool
    rights: Rights | None
    tables: Tables


def hosted_by(environment: Environment) -> dict[str, dict[str, str]]:
    """The builtins and commands that the host added. Each key maps to the name to show."""
    commands = environment.commands.items()
    return {
        "builtins": {
            name: name for name, x in environment.builtins.items() if x is not BUILTINS.get(name)
        },
        "commands": {key: each.name for key, each in commands if each not in COMMANDS},
    }


def pin(
    request: Request,
    environment: Environment,
    links: Links,
    taken: Mapping[str, set[str]],
    rights: Rights | None,
    tables: Tables,
) -> str:
    found = [(name, importer, source) for (name, importer), source in links.items() if source]
    sources = [request.source, *(request.earlier or ()), *(link[2] for link in found)]
    number: dict[Source | None, int] = {s: at for at, s in enumerate(dict.fromkeys(sources))}
    confined = {}
    if request.confinement and rights:
        confined["confinement"] = request.confinement.to_data()
        confined["rights"] = {
            "sources": sorted(number[source] for source in rights.sources),
            "functions": sorted([number[s], name, x] for (s, name), x in rights.functions.items()),
            "commands": sorted(rights.commands),
        }
    copies = [[name, sheet, number[s], x.to_data()] for (name, sheet, s), x in tables.items()]
    return json.dumps(
        {
            **confined,
            **({"tables": copies} if copies else {}),
            "sources": [{name: getattr(s, name) for name in _SOURCE_FIELDS} for s in number],
            "links": [[name, number.get(importer), number[s]] for name, importer, s in found],
            "inputs": [[name, encode_type(kind)] for name, kind in request.inputs],
            "settings": request.settings,
            "earlier": request.earlier and [number[source] for source in request.earlier],
            "limits": asdict(environment.limits),
            "declared": {name: TYPE_NAMES[kind] for name, kind in environment.declared.items()},
            "needs": {
                kind: {key: shown for key, shown in hosted.items() if key in taken[kind]}
                for kind, hosted in hosted_by(environment).items()
            },
        }
    )


def _environment(data: dict[str, Any], own: Environment) -> Environment:
    newer = any(source["language"] > LANGUAGE for source in data["sources"])
    if newer or data["limits"].keys() - asdict(own.limits).keys():
        raise NeedsOtherRuntime("A later version started this run. Upgrade gsruntime.")
    for kind, hosted in hosted_by(own).items():
        if lacking := [shown for key, shown in data["needs"][kind].items() if key not in hosted]:
            names = listed(lacking, "and")
            raise NeedsOtherRuntime(f"It needs {kind} that this runtime lacks: {names}.")
    declared = {name: TYPES[kind] for name, kind in data["declared"].items()}
    # If the host has replaced a builtin since the run started, the run keeps the standard one.
    standard = {name: x for name, x in BUILTINS.items() if name not in data["needs"]["builtins"]}
    limits = evolve(own.limits, **data["limits"])
    return own._replace(limits=limits, declared=declared, builtins={**own.builtins, **standard})


def _upgraded(data: dict[str, Any], own: Environment) -> dict[str, Any]:
    """Give format 1 the shape of format 2. It takes this runtime's limits and variables."""
    return data | {
        "sources": [{"language": 1} | fields for fields in data["sources"]],
        "limits": {},
        "declared": {name: TYPE_NAMES[kind] for name, kind in own.declared.items()},
        # Format 1 does not say whose builtins it used, so the host's own win, as in a new run.
        "needs": hosted_by(own),
    }


def unpin(pinned: str, own: Environment) -> Unpinned:
    data = json.loads(pinned)
    if not (needs_known := "needs" in data):
        data = _upgraded(data, own)
    environment = _environment(data, own)
    sources = [_source(**fields) for fields in data["sources"]]
    links: Links = {
        (name, None if importer is None else sources[importer]): sources[found]
        for name, importer, found in data["links"]
    }
    request = Request(
        sources[0],
        tuple((name, decode_type(kind)) for name, kind in data["inputs"]),
        tuple((name, text) for name, text in data["settings"]),
        None if data["earlier"] is None else tuple(sources[at] for at in data["earlier"]),
    )
    rights = None
    if "confinement" in data:
        request = request._replace(confinement=stored_confinement(data["confinement"]))
        rights = Rights(
            frozenset(sources[at] for at in data["rights"]["sources"]),
            {(sources[at], name): acting for at, name, acting in data["rights"]["functions"]},
            frozenset(data["rights"]["commands"]),
        )
    tables = {
        (name, sheet, sources[script]): Cells.from_data(cells)
        for name, sheet, script, cells in data.get("tables", ())
    }
    return Unpinned(request, environment, links, needs_known, rights, tables)


def _source(language: int, **fields: Any) -> Source:
    return Source(**fields, _language=language)
