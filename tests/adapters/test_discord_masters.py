"""The /gs commands, with real discord.py, against the stand-in."""

from tests.adapters.discord_ids import ADA, BRAM, EPHEMERAL

ELEVATED = 'if (gsAbs(1) == 2) gsElevatedAPI(CALLER, "roll", []); return 42;'


def replies(discord):
    async def gs(who, subcommand, command=None, **options):
        options |= {"command": command} if command else {}
        reply = await discord.reply_to(discord.gs(who, subcommand, **options))
        assert reply["flags"] & EPHEMERAL and reply["allowed_mentions"] == {"parse": []}
        return reply["content"] + reply.get("file", b"").decode()

    discord.managers.add(ADA)
    return gs


def test_a_manager_writes_attaches_and_undoes(play):
    async def scene(discord):
        gs = replies(discord)
        for line in ("log", "set Bram Gold = 1", "here"):
            assert "Gold" not in (reply := await gs(BRAM, "master", line)) and "```" not in reply
        assert "only the staff" in await gs(BRAM, "edit", name="mine")

        code = 'import harm; harm.hit(TARGET); gsSayAsChar(CALLER, "Snap! `@everyone`");'
        box = await discord.gs(ADA, "edit", name="_trap")
        assert "Not saved" in (await discord.reply_to(discord.submit(ADA, box, code)))["content"]
        harm = 'Integer hit(Character who) {\r\n gsAddKV(who, "Health.Health", -3); return 0; }'
        assert "Saved harm" in await gs(ADA, "edit", name="harm", file=harm.encode("utf-8-sig"))
        assert "bytes" in await gs(ADA, "edit", name="harm", file=b" " * 200_000)
        assert "a.gs" in await gs(ADA, "edit", name="harm", file=b"\x81\xff\x00\xfe\x9d")
        box = await discord.gs(ADA, "edit", name="_trap")
        assert box["response"]["data"]["components"][0]["component"]["value"] == code
        assert "Saved" in (await discord.reply_to(discord.submit(ADA, box, code)))["content"]
        assert (await gs(ADA, "script", "show _trap")).endswith(f"```{code}\n")
        assert "No script" in await gs(BRAM, "script")

        await gs(ADA, "master", "attach _trap to Dummy on touch")
        assert await gs(BRAM, "touch", name="dummy", thread=True) == "You touch Dummy."
        snap = await discord.until(lambda: discord.having("Dummy\\: Snap"))
        assert snap[0]["channel_id"] == "61" and "@everyone" not in snap[0]["content"]
        run = (await gs(ADA, "master", "log --who Bram")).split()[1]
        assert "Undid" in await gs(ADA, "master", f"undo {run}")
        sheet = await discord.reply_to(discord.command(BRAM, "sheet"))
        assert "Health.Health = 10" in sheet["content"]
        await gs(ADA, "edit", name="_ward", file=b'gsRefuse("It is warded.");')
        await gs(ADA, "master", "attach _ward to Dummy on before touch")
        assert "You cannot touch Dummy." in await gs(BRAM, "touch", name="dummy")

        await gs(ADA, "script", "save long = " + 'gsRoll("1d6");\n' * 300)
        long = await discord.reply_to(discord.gs(ADA, "script", command="show long"))
        assert "(shortened)" in long["content"] and long["file"].count(b"gsRoll") == 300
        completed = await discord.command(BRAM, "run", completing=True, script="lo")
        assert [each["value"] for each in completed["response"]["data"]["choices"]] == ["long"]

    play(scene)


def test_timers_and_players_scripts_after_a_restart(play, tmp_path):
    (tmp_path / "grant.gs").write_text(ELEVATED)

    async def scene(discord):
        gs = replies(discord)
        await gs(ADA, "script", 'save _drip = gsSayAsChar(CALLER, "Drip.");')
        await gs(ADA, "master", "npc add Tap")
        await gs(ADA, "master", "here")
        await gs(ADA, "master", "attach _drip to Tap on every 2", thread=True)
        await discord.kill_bot()
        discord.messages.clear()
        discord.flags += ["--player-scripts", "--privileged"]
        await discord.start_bot()
        assert (await discord.message("Drip."))["channel_id"] == "61"
        assert "Removed Tap" in await gs(ADA, "master", "npc remove Tap")

        granted = await discord.reply_to(discord.command(BRAM, "run", script="grant"))
        assert granted["content"] == "42"
        for who in (ADA, BRAM):
            assert "privileged" in await gs(who, "script", f"save mine = {ELEVATED}")
        rob = 'gsSetKV(gsGetCharacter("Ada"), "Health.Health", 0);'
        assert "Saved" in await gs(BRAM, "script", f"save rob = {rob}")
        await discord.command(BRAM, "run", script="rob")
        await discord.message("The script stopped")
        assert "rob by Bram" in await gs(ADA, "master", "log --failed")
        sheet = await discord.reply_to(discord.command(ADA, "sheet"))
        assert "Health.Health = 10" in sheet["content"]
        missing = await discord.reply_to(discord.command(ADA, "run", script="rob"))
        assert "no script" in missing["content"]

    play(scene)


def test_only_a_few_of_one_players_prompts_wait_on_another(play):
    async def scene(discord):
        for _ in range(6):
            await discord.reply_to(discord.command(ADA, "run", script="attack", answer="Bram"))
        await discord.message("questions waiting")
        runs = await replies(discord)(ADA, "master", "runs")
        assert runs.count("waits for Bram") == 5

    play(scene)
