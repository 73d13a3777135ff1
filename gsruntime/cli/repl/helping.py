"""`:help NAME`."""

import textwrap
from difflib import get_close_matches

from gsruntime import Doc, InputError, Session, type_name
from gsruntime.cli.output import show

_WIDTH = 96


def _show_doc(doc: Doc) -> None:
    show(doc.signature, bold=True)
    for line in doc.text.splitlines():
        show(textwrap.fill(line, _WIDTH, initial_indent="    ", subsequent_indent="    "))
    for member in doc.members:
        _show_doc(member)


def show_help(session: Session, name: str) -> None:
    runtime = session.runtime
    builtins = runtime.describe().members
    if name == "builtins":
        show(textwrap.fill(" ".join(doc.name for doc in builtins), _WIDTH))
        return
    docs = {doc.name: doc for doc in (*builtins, *session.definitions)}
    variables = session.variables
    docs |= {each: Doc(each, f"{type_name(variables[each])} {each}", "") for each in variables}
    modules, module = runtime.scripts(), name.partition(".")[0]
    if name not in docs and module in modules:
        docs[module] = described = runtime.describe(module)
        docs |= {f"{module}.{doc.name}": doc for doc in described.members}
    folded = {each.casefold(): each for each in (*docs, *modules)}
    if doc := docs.get(name) or docs.get(folded.get(name.casefold(), "")):
        _show_doc(doc)
        return
    near = get_close_matches(name.casefold(), folded, n=1)
    hint = f"Did you mean {folded[near[0]]}?" if near else ":help lists what there is."
    raise InputError(f"There is no help for {name}. {hint}")
