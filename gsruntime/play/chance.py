"""Where chance comes from.

Python's usual generator can be predicted from its output, and a script can show a player as much
of that as it likes. So the bits come from the operating system, or from a hash of the seed.
"""

import hashlib
import os

_REFILL_BYTES = 64
# Drawing by remainder from this many more bits than are needed leaves a bias below 2^-128.
_SPARE_BITS = 128


class Chance:
    """With a seed, each `stage` of a run has its own stream, so a resumed run need not skip."""

    def __init__(self, seed: int | None, stage: int = 0) -> None:
        self._seed, self._stage = seed, stage
        self._pool = self._bits = self._refills = 0

    def below(self, count: int) -> int:
        self._bits -= count.bit_length()
        if self._bits < _SPARE_BITS:
            self._pool = int.from_bytes(self._fresh_bytes())
            self._bits = 8 * _REFILL_BYTES - count.bit_length()
        self._pool, drawn = divmod(self._pool, count)
        return drawn

    def _fresh_bytes(self) -> bytes:
        if self._seed is None:
            return os.urandom(_REFILL_BYTES)
        self._refills += 1
        return hashlib.blake2b(f"{self._seed} {self._stage} {self._refills}".encode()).digest()
