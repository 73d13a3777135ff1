"""Brings the rows that an older release stored to the latest format."""

import json
import re
from collections.abc import Callable, Sequence

from django.conf import settings
from evennia.typeclasses.attributes import Attribute
from evennia.utils.dbserialize import deserialize

from gsruntime import StorageError
from gsruntime.adapters.evennia import rights, store

_FORMAT = "gsruntime:format"


def _make_touch_triggers() -> None:
    """Format 2 kept the script of `gs attach NAME = OBJECT` in an Attribute, which @set can forge.

    Each becomes a trigger, which is confined only if the game confined that script before.
    """
    confinement = rights.for_builders() if getattr(settings, "GS_CONFINE_BUILDERS", None) else None
    found = Attribute.objects.filter(db_key="gs_script", db_category=None, objectdb__isnull=False)
    for thing_id, script in found.values_list("objectdb", "db_value"):
        # A value that is no script's name never ran.
        if not (isinstance(script, str) and re.fullmatch(r"(?!\d)\w{1,60}", script)):
            continue
        present = json.loads(store.triggers(str(thing_id)) or "[]")
        if not any((each["script"], each["on"]) == (script, "touch") for each in present):
            rules = {"confinement": confinement.to_data()} if confinement else {}
            new = {"script": script, "on": "touch", **rules}
            store.set_triggers(str(thing_id), json.dumps([new, *present]))


def _hide_secrets() -> None:
    """Format 2 kept `Secret.` keys as Attributes, which any builder can examine."""
    found = Attribute.objects.filter(db_key__istartswith="secret.", db_category=store.CATEGORY)
    for attribute in found:
        for thing in attribute.objectdb_set.all():
            value = json.loads(json.dumps(deserialize(attribute.value), default=str))
            store.set_secret(str(thing.id), attribute.key, value)
            thing.attributes.remove(attribute.key, category=store.CATEGORY)


# The steps from format 1, which has no row to say so. To change the rows, add an entry.
MIGRATIONS: list[Sequence[Callable[[], object]]] = [
    # 2: a run's row may hold a record of format 2. Those of format 1 stay.
    (),
    # 3: builders' scripts have authors, every attached script is a trigger, and secrets are rows.
    (_make_touch_triggers, _hide_secrets),
]


def migrate() -> None:
    """Bring the rows to the latest format, inside a transaction."""
    found, latest = store.read(_FORMAT) or 1, len(MIGRATIONS) + 1
    if found > latest:
        raise StorageError(
            f"The game's GS data is in format {found}, and this gsruntime reads formats up to "
            f"{latest}. Upgrade gsruntime."
        )
    for format, steps in enumerate(MIGRATIONS[found - 1 :], found + 1):
        for step in steps:
            step()
        store.write(_FORMAT, format)
