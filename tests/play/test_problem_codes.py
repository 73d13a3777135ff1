"""The runtime tells problems apart by their codes, whatever their messages say."""

import pytest

from gsruntime import Source


@pytest.mark.parametrize(
    ("script", "code"),
    [
        ("import nowhere;", "unknown name"),
        ("gsOfAnotherHost();", "unknown name"),
        ("Dragon x = 1;", "unknown name"),
        ('gsAPIX(CALLER, "Door.open", []);', "unknown command"),
        ("Integer x = CALLER;", None),
    ],
)
def test_what_another_process_might_have_has_a_code(runtime, script, code):
    assert runtime.check(Source(script))[0].code == code


def test_a_trigger_with_a_plain_mistake_is_not_left_for_another_process(runtime, ada, tmp_path):
    (tmp_path / "trap.gs").write_text("return 1;")
    runtime.triggers.attach(ada, "trap", on="touch")
    (tmp_path / "trap.gs").write_text("Integer x = CALLER;")
    (run,) = runtime.triggers.fire(ada, "touch")
    assert run.error.message.startswith("There is no")
