"""A host or a script may have had a builtin's name before the language took it."""

import pytest

from gsruntime import Runtime, Source
from gsruntime.language.builtins import BUILTINS

ADDED = [name for name, builtin in BUILTINS.items() if builtin.since > 1]


@pytest.mark.parametrize("name", ADDED)
def test_a_hosts_builtin_wins(runtime, ada, name):
    @runtime.builtin("pure", name=name)
    def own(n: int) -> int:
        return n + 1

    assert runtime.start(Source(f"return {name}(1);"), ada).value == 2


@pytest.mark.parametrize("name", ADDED)
def test_a_script_wins(world, ada, tmp_path, name):
    (tmp_path / f"{name}.gs").write_text("return 7;")
    assert Runtime(world, path=[tmp_path]).start(Source(f"return {name}();"), ada).value == 7
