"""The one table of builtins. The checker, the compiler, odds, help and the docs all read it."""

from collections.abc import Mapping
from types import MappingProxyType

from gsruntime.language.builtins import (
    chance,
    coins,
    collections,
    doing,
    effects,
    firing,
    groups,
    inventories,
    items,
    keys,
    language,
    numbers,
    odds,
    people,
    permissions,
    prompts,
    reporting,
    sets,
    testing,
    text,
    weighted,
)
from gsruntime.language.builtins.builtin import Builtin

GROUPS = (
    chance.group,
    weighted.group,
    odds.group,
    numbers.group,
    collections.group,
    items.group,
    text.group,
    keys.group,
    people.group,
    prompts.group,
    effects.group,
    sets.group,
    inventories.group,
    coins.group,
    groups.group,
    permissions.group,
    firing.group,
    doing.group,
    language.group,
    reporting.group,
    testing.group,
)
BUILTINS: Mapping[str, Builtin] = MappingProxyType(
    {builtin.name: builtin for group in GROUPS for builtin in group.builtins}
)
