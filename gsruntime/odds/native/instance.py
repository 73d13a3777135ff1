"""One running copy of a translated script, with its own memory. This is all that uses wasmtime."""

import math
import random
import struct
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import wasmtime

from gsruntime.odds.native import heap, wat
from gsruntime.odds.native.traces import Traces

RUNTIME = Path(__file__).with_name("runtime.wasm")
_TWISTER = struct.Struct("<624I")
_ENTRY = struct.Struct("<4I")
_TWO_DOUBLES = struct.Struct("<2d")
_MOST_STEPS, _MOST_SIZE = 2**40, 2**27
# Ctrl-C is not seen during a call of the module, so one call does about 0.1 s of work at most.
_STEPS_SCORED_AT_ONCE = 40_000_000


@cache
def _runtime() -> tuple[wasmtime.Engine, wasmtime.Module]:
    config = wasmtime.Config()
    # Threads of wasmtime's own would not survive a fork, and save little on modules this small.
    config.parallel_compilation = False
    engine = wasmtime.Engine(config)
    return engine, wasmtime.Module(engine, RUNTIME.read_bytes())


class Compiled(NamedTuple):
    """A module runs only on the engine that compiled it. Threads that call `_runtime` at the same
    moment each get an engine of their own, so a script keeps the one that it was given.
    """

    engine: wasmtime.Engine
    runtime: wasmtime.Module
    module: wasmtime.Module
    binary: bytes

    def statement_of(self, trap: wasmtime.Trap) -> int:
        """The number of the script's statement that was running."""
        offsets = (each.module_offset for each in trap.frames if each.module_name == wat.MODULE)
        return wat.statement_before(self.binary, next(offsets, 0))


@lru_cache(maxsize=16)
def compiled(text: str) -> Compiled:
    binary = bytes(wasmtime.wat2wasm(text))
    engine, runtime = _runtime()
    return Compiled(engine, runtime, wasmtime.Module(engine, binary), binary)


class Ran(NamedTuple):
    """`results` counts the plays by their result's words. If a play trapped, `line` says where."""

    results: Counter[bytes]
    played: int
    steps: int
    line: int | None


class Scored(NamedTuple):
    """`scores` has a double for each play that ended. If the next trapped, `line` says where."""

    scores: bytes
    steps: int
    line: int | None


class Instance:
    """One thread may use it at a time."""

    def __init__(self, script: Compiled, pool: Sequence[int], traces: Traces) -> None:
        engine, runtime, module, _ = script
        self._script, self._traces = script, traces
        self._error: BaseException | None = None
        self._store = store = wasmtime.Store(engine)
        callback = wasmtime.Func(store, wasmtime.FuncType([], [wasmtime.ValType.i32()]), self._node)
        power = wasmtime.Func(store, wasmtime.FuncType([], []), self._power)
        given = {"explain": callback, "power": power}
        exports: Any = wasmtime.Instance(
            store, runtime, [given[str(x.name)] for x in runtime.imports]
        ).exports(store)
        imports = [exports[each.name] for each in module.imports]
        self._run: Any = wasmtime.Instance(store, module, imports).exports(store)["run"]
        self._stack_pointer = exports["__stack_pointer"]
        self._stack_top = self._stack_pointer.value(store)
        # The memory cannot grow, so it stays at this address until the store is closed.
        self._memory = memoryview(exports["memory"].get_buffer_ptr(store, heap.END)).cast("B")
        self._words = self._memory.cast("I")
        limits = traces.limits
        struct.pack_into(f"<{len(pool)}q", self._memory, heap.POOL, *pool)
        # A tenth is kept back for what Python charges only once, such as parsing a roll.
        steps = min(limits.steps - limits.steps // 10, _MOST_STEPS)
        struct.pack_into("<q", self._memory, heap.MOST_STEPS, steps)
        self._set(heap.MOST_SIZE, min(limits.value_size, _MOST_SIZE))
        self._set(heap.MOST_DEPTH, min(limits.value_depth, _MOST_SIZE))
        self._set(heap.MOST_DICE, min(limits.dice, _MOST_SIZE))
        self._set(heap.NUMERALS, traces.heap.numerals)
        self._empty_cache()

    def close(self) -> None:
        """Frees the memory now. wasmtime holds the callback, so nothing else would."""
        self._words.release()
        self._memory.release()
        self._store.close()

    def _get(self, address: int) -> int:
        return self._words[address // 4]

    def _set(self, address: int, number: int) -> None:
        self._words[address // 4] = number

    def _empty_cache(self) -> None:
        """The constants are copied again too, since the runtime notes addresses in them."""
        self._memory[heap.BUCKETS : heap.POOL] = bytes(heap.POOL - heap.BUCKETS)
        self._set(heap.CACHE_TOP, heap.CACHE)
        self._set(heap.TEXTS_TOP, heap.END)
        self._copied = 0
        self._copy_constants()

    def _copy_constants(self) -> None:
        new = self._traces.heap.image[self._copied :]
        start = heap.CONSTANTS + self._copied
        self._memory[start : start + len(new)] = new
        self._copied += len(new)
        self._set(heap.NEWEST_TEXT, self._traces.heap.newest_text)
        self._set(heap.SLOT_COUNT, self._traces.slots)

    def _power(self) -> None:
        power = math.pow(*_TWO_DOUBLES.unpack_from(self._memory, heap.KEY))
        _TWO_DOUBLES.pack_into(self._memory, heap.KEY, power, 0)

    def _node(self) -> int:
        """The runtime's `explain`. wasmtime cannot safely pass on an exception among threads."""
        try:
            key = self._memory[heap.KEY : heap.KEY + 8 * self._get(heap.KEY_WORDS)].tobytes()
            node = self._explain(key)
            self._copy_constants()
        except BaseException as error:
            self._error = error
            return 0
        return node

    def run(
        self, generator: random.Random, plays: int, budget: int, explain: Callable[[bytes], int]
    ) -> Ran:
        """Plays until a play traps. The generator is left just after the last whole play.

        `explain` is `Traces.explain`, made safe for this thread.
        """
        self._explain = explain
        version, (*words, index), gauss = generator.getstate()
        _TWISTER.pack_into(self._memory, heap.TWISTER, *words)
        struct.pack_into("<2I", self._memory, heap.INDEX, index, 0)
        struct.pack_into("<2q", self._memory, heap.SPENT, 0, min(budget, 2**62))
        struct.pack_into("<3I", self._memory, heap.PLAYS, plays, 0, 0)
        if (line := self._until_trap()) is None:
            words = [*_TWISTER.unpack_from(self._memory, heap.TWISTER), self._get(heap.INDEX)]
            generator.setstate((version, tuple(words), gauss))
        else:
            used = 624 * self._get(heap.START_TWISTS) + self._get(heap.START_INDEX) - index
            generator.getrandbits(32 * used)
        (steps,) = struct.unpack_from("<q", self._memory, heap.SPENT)
        ran = Ran(self._take_results(), self._get(heap.PLAYED), steps, line)
        self._finish()
        return ran

    def score(
        self,
        words: Mapping[int, int],
        first: int,
        plays: int,
        explain: Callable[[bytes], int],
    ) -> Scored:
        """As `run`, for a module that scores its plays. `words` are first put at their addresses.

        The plays are numbered from `first`. There may be fewer than were asked for.
        """
        self._explain = explain
        for address, word in words.items():
            struct.pack_into("<q", self._memory, address, word)
        struct.pack_into("<Q", self._memory, heap.NEXT_PLAY, first % 2**64)
        struct.pack_into("<3I", self._memory, heap.PLAYS, min(plays, heap.MOST_SCORES), 0, 0)
        self._start_scoring()
        line = self._until_trap()
        scores = self._memory[heap.SCORE_LIST :][: 8 * self._get(heap.PLAYED)].tobytes()
        (steps,) = struct.unpack_from("<q", self._memory, heap.SPENT)
        self._finish()
        return Scored(scores, steps, line)

    def _start_scoring(self) -> None:
        struct.pack_into("<2q", self._memory, heap.SPENT, 0, _STEPS_SCORED_AT_ONCE)
        self._set(heap.SCORES, heap.SCORE_LIST)

    def ready_to_score(self) -> list[tuple[int, bytes]]:
        """What another host must copy into its memory, from an instance that has not yet run."""
        self._start_scoring()
        constants = heap.CONSTANTS, heap.CONSTANTS + self._copied
        regions = (heap.STATE, heap.ARGUMENTS), (heap.POOL, heap.SCORE_LIST), constants
        return [(start, self._memory[start:end].tobytes().rstrip(b"\0")) for start, end in regions]

    def _until_trap(self) -> int | None:
        """Runs the module. If it traps, returns the number of the statement at which it did."""
        try:
            self._run(self._store)
        except wasmtime.Trap as trap:
            self._stack_pointer.set_value(self._store, self._stack_top)
            return self._script.statement_of(trap)
        return None

    def _finish(self) -> None:
        if self._get(heap.CACHE_TOP) == heap.ARENA:
            self._empty_cache()
        if error := self._error:
            self._error = None
            raise error

    def _take_results(self) -> Counter[bytes]:
        results, at = Counter[bytes](), self._get(heap.RESULTS)
        while at:
            _, words, count, following = _ENTRY.unpack_from(self._memory, at)
            # The key's first word only marks it as a result.
            results[self._memory[at + 24 : at + 16 + 8 * words].tobytes()] = count
            self._set(at + 8, 0)
            at = following
        return results
