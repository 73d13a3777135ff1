"""A saved policy is refused if any module that its script uses has been edited, even in a comment.

So an edit to a released module of the standard library spoils users' policies. If the edit is worth
that, change the digest here, and tell users in the changelog to run `gsr best` again.
"""

from hashlib import sha256
from pathlib import Path

STDLIB = Path(__file__).parents[2] / "stdlib"
RELEASED = {
    "_arithmetic.gs": "5f1d1aa5c85a",
    "_commands.gs": "7e344ee56774",
    "_configuration.gs": "b59fc1eace74",
    "_health.gs": "8dc8f07661fe",
    "_roller.gs": "3e1023444f4e",
    "combat.gs": "a45337e1c06e",
    "conditions.gs": "bc615d2dc7d2",
    "cooldowns.gs": "7f82fe9771df",
    "decks.gs": "e9a7e16041cc",
    "dnd4.gs": "cbb2eb3ef916",
    "loot.gs": "863d11ed7d76",
    "pixeldungeon.gs": "0451135639a6",
    "turns.gs": "e20ac8ac8b2c",
}


def test_released_modules_keep_their_text():
    texts = {name: (STDLIB / name).read_text(encoding="utf-8") for name in RELEASED}
    digests = {name: sha256(text.encode()).hexdigest()[:12] for name, text in texts.items()}
    assert digests == RELEASED
