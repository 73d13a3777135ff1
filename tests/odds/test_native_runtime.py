"""Fuzzes the native engine's C runtime under AddressSanitizer and UBSan.

For a long run, with 20 times the calls: GSR_ROUNDS=20 python -m pytest -s THIS_FILE
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from gsruntime.odds import native

FUZZER = Path(__file__).with_name("fuzz_runtime.c")
FLAGS = "-O1", "-g", "-fno-strict-aliasing", "-fno-sanitize-recover=all"
SANITIZERS = "-fsanitize=address,undefined,float-cast-overflow"


@pytest.mark.skipif(not shutil.which("gcc"), reason="It needs gcc.")
def test_random_calls_keep_memory_and_values_sound(tmp_path):
    fuzzer, source = tmp_path / "fuzzer", Path(native.__file__).with_name("c")
    subprocess.run(
        ["gcc", *FLAGS, SANITIZERS, "-I", source, FUZZER, "-o", fuzzer, "-lm"], check=True
    )
    for seed in range(int(os.environ.get("GSR_ROUNDS", 1))):
        done = subprocess.run([fuzzer, str(seed + 1), "4000"], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        print(done.stdout, end="")
        calls, traps = map(int, re.findall(r"\d+", done.stdout))
        assert 0 < traps < calls / 2
