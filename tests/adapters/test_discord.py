"""`gsr discord`, with real discord.py, against the stand-in."""

import asyncio
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.adapters.discord_ids import ADA, BRAM, EPHEMERAL, STRANGER
from tests.databases import need_module


@pytest.fixture(autouse=True, scope="module")
def _discord():
    need_module("discord", "discord")


def test_a_fight_with_forty_targets_a_stranger_a_restart_and_a_double_click(play, tmp_path):
    (tmp_path / "world.toml").write_text(
        "".join(f'[characters."Orc {at}"]\n' for at in range(37)) + f"[characters.{'L' * 100}]"
    )

    async def scene(discord):
        await discord.command(ADA, "run", script="attack")
        targets = await discord.message("Whom do you attack?")
        assert targets["components"][0]["components"][0]["placeholder"] == "1 to 25 of 40"
        await discord.click(ADA, targets, "Next")
        await discord.until(lambda: "Previous" in str(targets))
        await discord.click(ADA, targets, "Bram")
        defence = await discord.message("attacks you")
        assert defence["content"].startswith(f"<@{BRAM}>")
        assert defence["allowed_mentions"] == {"parse": [], "users": [BRAM], "replied_user": True}
        refusal = await discord.reply_to(discord.click(STRANGER, defence, "Dodge"))
        assert "not yours" in refusal["content"] and refusal["flags"] == EPHEMERAL

        await discord.kill_bot()
        await discord.start_bot()
        await asyncio.gather(*(discord.click(BRAM, dict(defence), "Block") for _ in range(2)))
        await discord.message("no longer waiting")
        damage = re.search(r"for (\d+) damage", (await discord.message("Bram's shield"))["content"])
        sheet = await discord.reply_to(discord.command(BRAM, "sheet"))
        assert f"Health.Health = {max(0, 10 - int(damage[1]))}" in sheet["content"]
        assert len(discord.having("Bram's shield")) == 1 and targets["components"] == []
        discord.bot.terminate()
        assert await discord.bot.wait() == 0

    play(scene)


def test_the_commands_and_a_second_guild(play):
    async def scene(discord):
        async def says(who, command, **options):
            return (await discord.reply_to(discord.command(who, command, **options)))["content"]

        assert {"roll", "odds", "run", "sheet", "join"} <= {
            each["name"] for each in discord.commands
        }
        assert await says(STRANGER, "roll", dice="2d1+1") == r"2d1 \[1, 1\] + 1 = 3"
        assert "dice limit" in await says(ADA, "roll", dice="99999d6")
        chart = await discord.reply_to(discord.command(ADA, "odds", question="attack bram"))
        assert "Dodge" in chart["content"] and chart["file"].startswith(b"\x89PNG")
        completed = await discord.command(ADA, "run", completing=True, script="AT")
        assert [each["value"] for each in completed["response"]["data"]["choices"]] == ["attack"]
        assert "already play Ada" in await says(ADA, "join")
        assert "already a character" in await says(STRANGER, "join", name="bram")
        assert "no script" in await says(ADA, "run", script="../combat")
        assert "no character here" in await says(ADA, "sheet", guild=2)
        assert "You play user11" in await says(ADA, "join", guild=2)
        assert "not an option" in await says(ADA, "run", guild=2, script="attack", answer="Bram")
        assert "Nothing is waiting" in await says(BRAM, "waiting")

    play(scene)


def test_text_prompts_private_words_and_long_or_marked_up_text(play, tmp_path):
    (tmp_path / "echo.gs").write_text("""
        String said = gsGetText(CALLER, "Say what?");
        gsSayAsHUD(CALLER, said);
        gsSayAsHUD(CALLER, "");
        gsSayToChar(CALLER, "for Ada");
        gsSayToChar(gsGetCharacter("Bram"), "for Bram");
        String long = "*";
        for (Integer i = 0; i < 16; i++) long += long;
        gsSayAsHUD(CALLER, long);
        gsGetChoice(CALLER, long, [long, "", "same", "same"]);
    """)

    async def scene(discord):
        await discord.command(ADA, "run", script="echo")
        opened = await discord.click(ADA, await discord.message("Say what?"), "Answer")
        await discord.kill_bot()
        await discord.start_bot()
        await discord.submit(ADA, opened, "@everyone <@12> **hi**")
        echo = await discord.message("everyone")
        assert echo["content"] == "\\@\u200beveryone \\<\\@\u200b12\\> \\*\\*hi\\*\\*"
        assert echo["allowed_mentions"] == {"parse": []}
        assert (await discord.message("for Ada"))["flags"] == EPHEMERAL
        assert (await discord.message("for Bram"))["channel_id"] == f"7{BRAM}"
        await discord.until(lambda: len(discord.having("(shortened)")) == 2)
        again = await discord.reply_to(discord.command(ADA, "waiting"))
        await discord.click(ADA, again, "(blank)")
        await discord.until(lambda: again["components"] == [])

    play(scene)


def test_failed_sends_slow_scripts_and_waits(play, tmp_path):
    (tmp_path / "count.gs").write_text(
        'gsSayAsHUD(CALLER, "health " + gsAddKV(CALLER, "Health.Health", 1));'
    )
    (tmp_path / "slow.gs").write_text("return gsMean(gsOdds(30d20 * 30d20));")
    (tmp_path / "fuse.gs").write_text('gsWait(1); gsSayAsHUD(CALLER, "Boom");')

    async def scene(discord):
        discord.failures = [403]
        assert (
            "refused"
            in (await discord.reply_to(discord.command(ADA, "run", script="count")))["content"]
        )
        discord.failures = [200]
        await discord.reply_to(discord.command(ADA, "run", script="count"))
        assert [each["content"] for each in discord.having("health")] == ["health 12"]
        await asyncio.gather(*(discord.command(ADA, "run", script="slow") for _ in range(8)))
        await discord.command(BRAM, "run", script="fuse")
        for ended in range(8):
            await discord.until(lambda ended=ended: discord.having("99225")[ended:])
        await discord.message("Boom")

    play(scene)


def test_the_token_comes_from_the_environment(gsr, monkeypatch):
    monkeypatch.delenv("DISCORD_TOKEN", raising=False)
    assert "Set DISCORD_TOKEN" in gsr("discord").output


@given(
    st.lists(st.sampled_from(["\\", "*", "a", " ", "🎲", "@", "\n"]), max_size=6),
    st.integers(0, 1200),
)
def test_split_text_fits_and_reads_back(piece, copies):
    from gsruntime.adapters.discord.messages import parts

    text = "".join(piece) * copies
    made = parts(text)
    assert len(made) <= 3 and all(len(each.encode("utf-16-le")) <= 4000 for each in made)
    read = "".join(re.sub(r"\\(.)", r"\1", each).replace("\u200b", "") for each in made)
    assert read.endswith("(shortened)") or "".join(read.split()) == "".join(text.split())


def test_a_line_break_shows_but_cannot_forge_anothers_line(play, tmp_path):
    (tmp_path / "echo.gs").write_text("""
        String said = gsGetText(CALLER, "Say what?");
        gsSayAsChar(CALLER, said);
        gsGetChoice(gsGetCharacter("Bram"), "Is it so? " + said, ["Yes", "No"]);
    """)

    async def scene(discord):
        await discord.command(ADA, "run", script="echo", answer="Hi\nBram: I yield")
        lines = "Hi\n  \\| Bram\\: I yield"
        assert (await discord.message("Is it so?"))["content"] == f"<@{BRAM}> Is it so? {lines}"
        assert discord.having("I yield")[0]["content"] == f"Ada\\: {lines}"
        waiting = await discord.reply_to(discord.command(BRAM, "waiting"))
        assert waiting["content"] == f"Is it so? {lines}"

    play(scene)
