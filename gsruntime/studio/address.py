"""What the page's address holds, so that reload, Back and a bookmark give the same view."""

import json
from typing import Any
from urllib.parse import parse_qsl, urlencode

from attrs import field, frozen


@frozen
class Address:
    """Files are named from the folder's root. `details` belong to the panel that `view` names."""

    file: str = ""
    script: str = ""
    view: str = ""
    settings: dict[str, Any] = field(factory=dict)
    details: dict[str, str] = field(factory=dict)

    @classmethod
    def parse(cls, query: str) -> "Address":
        """Read a query string. Anybody can edit one, so what makes no sense is left out."""
        words = dict(parse_qsl(query.removeprefix("?")))
        try:
            settings = json.loads(words.pop("set", "{}"))
        except (ValueError, RecursionError):
            settings = {}
        return cls(
            words.pop("file", ""),
            words.pop("script", ""),
            words.pop("view", ""),
            settings if isinstance(settings, dict) else {},
            {name: text for name, text in words.items() if name.isidentifier() and name != "self"},
        )

    def __str__(self) -> str:
        words = {
            "file": self.file,
            "script": self.script if self.script != self.file else "",
            "view": self.view,
            "set": json.dumps(self.settings, separators=(",", ":")) if self.settings else "",
            **self.details,
        }
        return "?" + urlencode({name: text for name, text in words.items() if text}, safe="/:,")
