"""The rolls of one play in a study of balance. `odds/native/c/chance.c` draws them in the same way.

Each play has a number, and its own stream that starts from that number. So two variants of a game
get the same rolls in their tenth play, however many rolls each has used in the first nine.

The generator is SplitMix64, which costs almost nothing to start. A roll scales one output to its
range (Lemire's method), so a play that rolls high on a d6 also rolls high on a d8. Players could
predict these rolls, so a real run uses them only when its seed asks to replay such a play.
"""

_WORDS, _HALVES = 2**64, 2**32
# The seeds from this one on stand for the plays. No usual way of making a seed gives such a number.
_FIRST_SEED = 7 * 10**22


def _mixed(x: int) -> int:
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % _WORDS
    x = (x ^ x >> 27) * 0x94D049BB133111EB % _WORDS
    return x ^ x >> 31


def seed_of_play(play: int) -> int:
    """The seed with which a real run gets this play's rolls."""
    return _FIRST_SEED + play % _WORDS


class PlayStream:
    def __init__(self, play: int) -> None:
        self._state = _mixed(play % _WORDS)

    @classmethod
    def of_seed(cls, seed: int | None) -> "PlayStream | None":
        """The stream that a seed stands for, if it is one that `seed_of_play` gives."""
        is_a_play = isinstance(seed, int) and 0 <= seed - _FIRST_SEED < _WORDS
        return cls(seed - _FIRST_SEED) if seed and is_a_play else None

    def _next(self) -> int:
        self._state = (self._state + 0x9E3779B97F4A7C15) % _WORDS
        return _mixed(self._state)

    def below(self, count: int) -> int:
        """A number from 0 to `count - 1`. Outputs that would favour some numbers are skipped."""
        while count < _HALVES:
            drawn, rest = divmod((self._next() >> 32) * count, _HALVES)
            if rest >= _HALVES % count:
                return drawn
        length = count.bit_length()
        while True:
            drawn = 0
            for _ in range(0, length, 64):
                drawn = drawn << 64 | self._next()
            if (drawn := drawn >> -length % 64) < count:
                return drawn
