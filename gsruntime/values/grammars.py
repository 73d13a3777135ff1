"""Builds the LALR parsers, keeping their tables in the user's own cache folder."""

import os
import sys
from pathlib import Path
from typing import Any

import lark


def load_grammar(path: Path, **options: Any) -> lark.Lark:
    grammar = path.read_text(encoding="utf-8")
    return lark.Lark(grammar, parser="lalr", cache=_cache_file(path.stem), **options)


def _cache_file(name: str) -> str | bool:
    # lark's default is a pickle in the shared temporary folder, which any user could replace.
    try:
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gsruntime"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except (OSError, RuntimeError):
        return False
    return str(folder / f"{name}-{lark.__version__}-{sys.implementation.cache_tag}.tables")
