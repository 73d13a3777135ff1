"""Follows the last step of docs/rules/tutorial.md, with the files that its other steps leave."""

import re
from pathlib import Path

from playwright.sync_api import expect

PAGE = (Path(__file__).parents[2] / "docs/rules/tutorial.md").read_text(encoding="utf-8")


def test_the_tutorials_roster_is_tuned_until_its_test_passes(start_studio):
    blocks = re.findall(r"^```(?:gs|csv) ?(\S*)\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)
    studio = start_studio({name or text.split()[1]: text for name, text in blocks})
    page = studio.open(file="duel.gs", view="tests")
    expect(page.locator(".tests-summary")).to_contain_text("1 failed")

    page.get_by_role("tab", name="Balance").click()
    for button in ("Tune", "Find numbers", "Apply to the table"):
        assert f"**{button}**" in PAGE
        page.get_by_role("button", name=button).click()
    expect(page.locator(".file.is-unsaved")).to_contain_text("units.csv")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".file.is-unsaved")).to_have_count(0)

    page.get_by_role("tab", name="Tests").click()
    expect(page.locator(".tests-summary")).to_contain_text("1 passed")
