"""Small pieces of WebAssembly text. A word is an i64, and a test or an address is an i32."""

import struct

from gsruntime.odds.native import heap

MODULE = "script"
# The first bytes of a statement's marker in the binary: v128.const, and twelve bytes of its value.
_MARKER = b"\xfd\x0cGS statement"


def marker(statement: int) -> str:
    """Marks where a statement starts. It compiles to no machine code, but stays in the binary."""
    lanes = struct.unpack("<3I", _MARKER[2:])
    return f"(drop (v128.const i32x4 {' '.join(map(str, lanes))} {statement}))"


def statement_before(binary: bytes, offset: int) -> int:
    """The number of the last marker before this offset, or 0 if there is none."""
    found = binary.rfind(_MARKER, 0, offset)
    return 0 if found < 0 else int(struct.unpack_from("<I", binary, found + len(_MARKER))[0])


def word(number: int) -> str:
    return f"(i64.const {number:d})"


def small(number: int) -> str:
    return f"(i32.const {number:d})"


def get(local: str) -> str:
    return f"(local.get {local})"


def put(local: str, value: str) -> str:
    return f"(local.set {local} {value})"


def bail_if(test: str) -> str:
    return f"(if {test} (then unreachable))"


def after(setup: str, result: str, kind: str = "i64") -> str:
    """Runs some instructions, and then gives a result."""
    return f"(block (result {kind}) {setup} {result})" if setup else result


def choose(test: str, yes: str, no: str, kind: str = "i64") -> str:
    return f"(if (result {kind}) {test} (then {yes}) (else {no}))"


def both(first: str, second: str) -> str:
    return choose(first, second, small(0), "i32")


def either(first: str, second: str) -> str:
    return choose(first, small(1), second, "i32")


def is_true(value: str) -> str:
    return f"(i64.ne {value} (i64.const 0))"


def as_integer(test: str) -> str:
    return f"(i64.shl (i64.extend_i32_u {test}) (i64.const 3))"


def tag_of(value: str) -> str:
    return f"(i32.and (i32.wrap_i64 {value}) (i32.const 7))"


def has_tag(value: str, tag: int) -> str:
    return f"(i32.eq {tag_of(value)} {small(tag)})"


def header(value: str, offset: int, tag: int | None, load: str = "i32.load") -> str:
    """Reads from an object. If its tag is known, subtracting that is part of the load."""
    if tag is not None and offset >= tag:
        return f"({load} offset={offset - tag} (i32.wrap_i64 {value}))"
    start = (
        f"(i32.sub (i32.wrap_i64 {value}) {small(tag)})"
        if tag
        else f"(i32.and (i32.wrap_i64 {value}) (i32.const -8))"
    )
    return f"({load} offset={offset} {start})"


def identity(text: str) -> str:
    """What equal Strings have in common (see c/interning.c)."""
    return header(text, heap.OWNER, heap.STR)


def length(value: str, tag: int) -> str:
    """The number of items or characters, as an Integer."""
    count = header(value, heap.SIZE if tag == heap.STR else heap.COUNT, tag, "i64.load32_u")
    return f"(i64.shl {count} (i64.const 3))"


def pay(steps: str, *, checks: bool) -> str:
    """Only code that can repeat needs to check what is left, since the end of a play does too."""
    left = f"(i64.load {small(heap.STEPS)})"
    payment = f"(i64.store {small(heap.STEPS)} (i64.sub {left} {steps}))"
    return payment + bail_if(f"(i64.lt_s {left} (i64.const 0))") if checks else payment
