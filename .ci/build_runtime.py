"""Builds gsruntime/odds/native/runtime.wasm from its C source, with the `ziglang` wheel.

With --check, it fails if the file that is there differs from what the source gives.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from gsruntime.odds.native.heap import END

NATIVE = Path(__file__).parents[1] / "gsruntime" / "odds" / "native"
FLAGS = (
    *("--target=wasm32-freestanding", "-mcpu=generic+simd128+bulk_memory+nontrapping_fptoint"),
    *(
        "-O2",
        "-fno-vectorize",
        "-fno-unroll-loops",
        "-g0",
        "-s",
        "-nostdlib",
        "-fno-builtin",
        "-fno-strict-aliasing",
        "-Wall",
    ),
    # A fused multiply and add would round differently from Python.
    "-ffp-contract=off",
    *("-Wl,--no-entry", "-Wl,-z,stack-size=65536", "-Wl,--export=__stack_pointer"),
    *(f"-Wl,--initial-memory={END}", f"-Wl,--max-memory={END}"),
)

with tempfile.TemporaryDirectory() as folder:
    made, shipped = Path(folder, "runtime.wasm"), NATIVE / "runtime.wasm"
    compiler = sys.executable, "-m", "ziglang", "cc"
    subprocess.run([*compiler, *FLAGS, "runtime.c", "-o", made], cwd=NATIVE / "c", check=True)
    if "--check" not in sys.argv:
        shipped.write_bytes(made.read_bytes())
    elif shipped.read_bytes() != made.read_bytes():
        sys.exit("runtime.wasm does not match its source. Run python .ci/build_runtime.py.")
