"""The world that the command line uses when it is given none."""

from gsruntime.world.catalogue import Catalogue
from gsruntime.world.file import WorldFile

_STATS = ("Characters.Attack", "Characters.Agility", "Characters.Block")
_COINS = {"silver": {"short": "s", "value": 10}, "copper": {"short": "c", "value": 1}}

SAMPLE = WorldFile(
    defaults={"Health.Health": "10", **dict.fromkeys(_STATS, "0")},
    characters={
        "Ada": dict(zip(_STATS, ("3", "2", "1"), strict=True)),
        "Bram": dict(zip(_STATS, ("2", "1", "2"), strict=True)),
    },
    catalogue=Catalogue.checked(
        {
            "items": {"Potion": {"weight": 1, "description": "Heals, and ends a poison."}},
            "inventories": {"Bag": {"max_weight": 10}},
            "currencies": {"Coin": {"coins": _COINS}},
            "effects": {
                "Blessing": {"adds": {"Characters.Attack": 2}},
                "Poison": {"adds": {"Characters.Agility": -4}},
            },
        }
    ),
)
