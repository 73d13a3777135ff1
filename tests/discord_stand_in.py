"""A loopback stand-in for Discord's REST API and gateway, which enforces the documented limits."""

import asyncio
import json
import os
import sys
import time
from itertools import count

from aiohttp import web

APPLICATION = "900"
# `gsr discord` itself, with discord.py pointed at the stand-in.
LAUNCHER = """
import sys, discord.gateway, discord.http, yarl
discord.http.Route.BASE = f"http://127.0.0.1:{sys.argv[1]}/api"
discord.gateway.DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL(f"ws://127.0.0.1:{sys.argv[1]}/gateway")
from gsruntime.cli import main
main(["discord", *sys.argv[2:]])
"""


def user(number):
    return {"id": str(number), "username": f"user{number}", "discriminator": "0", "avatar": None}


def reply(data, status=200):
    return web.Response(
        body=json.dumps(data).encode(), status=status, headers={"Content-Type": "application/json"}
    )


def controls(message):
    return [each for row in message.get("components") or [] for each in row["components"]]


def breaches(body):
    rows, found = body.get("components") or [], controls(body)
    ids = [each["custom_id"] for each in found]
    options = [option for each in found for option in each.get("options", [])]
    rules = {
        "content over 2,000": len(body.get("content") or "") <= 2000,
        "over 5 rows": len(rows) <= 5 and all(0 < len(row["components"]) <= 5 for row in rows),
        "custom_id": len(set(ids)) == len(ids) and all(len(each) <= 100 for each in ids),
        "button label": all(
            0 < len(each["label"].strip()) <= 80 for each in found if each["type"] == 2
        ),
        "over 25 options": len(options) <= 25,
        "option": all(
            0 < len(each[part]) <= 100 for each in options for part in ("label", "value")
        ),
        "nonce": len(body.get("nonce") or "") <= 25,
    }
    return [rule for rule, holds in rules.items() if not holds]


class StandIn:
    def __init__(self, folder):
        self.folder, self.ids, self.bot, self.socket = folder, count(10**18), None, None
        self.messages, self.interactions, self.commands, self.faults = [], {}, [], []
        # Statuses for the next channel messages. A 200 here stores the message, and then fails.
        self.failures = []

    async def __aenter__(self):
        app = web.Application()
        app.router.add_get("/gateway", self._gateway)
        app.router.add_route("*", "/api/{path:.*}", self._rest)
        self.runner = web.AppRunner(app, shutdown_timeout=0.1)
        await self.runner.setup()
        await web.TCPSite(self.runner, "127.0.0.1", 0).start()
        self.port = self.runner.addresses[0][1]
        await self.start_bot()
        return self

    async def __aexit__(self, *_):
        await self.kill_bot()
        await self.runner.cleanup()
        log = (self.folder / "log").read_text()
        assert not self.faults and "Traceback" not in log, (self.faults, log)

    async def start_bot(self):
        self.socket = None
        options = [
            "--scripts",
            ".",
            *(["--world", "world.toml"] if (self.folder / "world.toml").exists() else []),
        ]
        with (self.folder / "log").open("a") as log:
            self.bot = await asyncio.create_subprocess_exec(
                *(sys.executable, "-c", LAUNCHER, str(self.port), *options),
                cwd=self.folder,
                env=os.environ | {"DISCORD_TOKEN": "token"},
                stderr=log,
            )
        await self.until(lambda: self.socket)

    async def kill_bot(self):
        if self.bot.returncode is None:
            self.bot.kill()
        await self.bot.wait()

    async def until(self, condition):
        give_up = time.monotonic() + 45
        while not (found := condition()):
            assert time.monotonic() < give_up, (
                self.messages[-5:],
                self.faults,
                (self.folder / "log").read_text(),
            )
            await asyncio.sleep(0.02)
        return found

    async def _gateway(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"op": 10, "d": {"heartbeat_interval": 40_000}})
        async for frame in socket:
            operation = frame.json()["op"]
            if operation == 1:
                await socket.send_json({"op": 11})
            elif operation == 2:
                ready = {
                    "user": user(APPLICATION),
                    "guilds": [{"id": each, "unavailable": True} for each in ("1", "2")],
                    "session_id": "session",
                    "resume_gateway_url": f"ws://127.0.0.1:{self.port}/gateway",
                    "application": {"id": APPLICATION, "flags": 0},
                }
                await socket.send_json({"op": 0, "s": 1, "t": "READY", "d": ready})
                self.socket = socket
        return socket

    async def _rest(self, request):
        path, body = request.match_info["path"].split("/"), {}
        if request.content_type == "multipart/form-data":
            form = await request.post()
            body = json.loads(form["payload_json"]) | {"file": form["files[0]"].file.read()}
        elif request.can_read_body:
            body = await request.json()
        match path:
            case ["users", "@me"]:
                return reply(user(APPLICATION))
            case ["oauth2", "applications", "@me"]:
                flags = dict.fromkeys(("bot_public", "bot_require_code_grant"), False)
                return reply(
                    {
                        "id": APPLICATION,
                        "name": "gs",
                        "description": "",
                        "icon": None,
                        "owner": user(1),
                        "verify_key": "",
                        **flags,
                    }
                )
            case ["applications", _, "commands"]:
                self.commands = body
                described = [*body, *(option for each in body for option in each["options"])]
                self.faults += [
                    each for each in described if not 0 < len(each["description"]) <= 100
                ]
                return reply([])
            case ["users", "@me", "channels"]:
                return reply(
                    {
                        "id": f"7{body['recipient_id']}",
                        "type": 1,
                        "recipients": [user(body["recipient_id"])],
                    }
                )
            case ["interactions", _, token, "callback"]:
                return self._acknowledge(self.interactions[token], body)
            case ["webhooks", _, token, *rest]:
                interaction = self.interactions[token]
                if "response" not in interaction:
                    return self._refuse("a follow-up before the acknowledgement")
                if not rest:
                    return self._post(interaction["channel_id"], body | {"token": token})
                interaction["message"] |= body
                return (
                    self._refuse(breaches(body))
                    if breaches(body)
                    else self._stored(interaction["message"])
                )
            case ["channels", channel, "messages"]:
                if not self.failures:
                    return self._post(channel, body)
                if (status := self.failures.pop(0)) == 200:
                    self._post(channel, body)
                return reply({"message": "Failed", "code": 0}, 502 if status == 200 else status)
        return self._refuse(f"unknown route {path}")

    def _refuse(self, fault):
        self.faults.append(fault)
        return reply({"message": str(fault), "code": 50035}, 400)

    def _acknowledge(self, interaction, body):
        data = body.get("data") or {}
        if "response" in interaction or time.monotonic() - interaction["sent"] > 3:
            return self._refuse("acknowledged twice, or after 3 seconds")
        if len(data.get("choices", [])) > 25 or len(data.get("title", "")) > 45:
            return self._refuse(data)
        interaction["response"] = body
        if body["type"] == 4:
            self._post(interaction["channel_id"], data | {"token": interaction["token"]})
        return reply({"interaction": {"id": interaction["id"], "type": interaction["type"]}})

    def _post(self, channel, body):
        if problems := breaches(body) + ["empty"] * (not (body.get("content") or "").strip()):
            return self._refuse(problems)
        nonce = body.get("enforce_nonce") and body["nonce"]
        message = next(
            (each for each in self.messages if nonce and each.get("nonce") == nonce), None
        )
        if not message:
            self.messages.append(
                message := body | {"id": str(next(self.ids)), "channel_id": channel}
            )
        return self._stored(message)

    def _whole(self, message):
        empty = {name: [] for name in ("attachments", "embeds", "mentions", "mention_roles")}
        kept = {
            name: message[name]
            for name in ("id", "channel_id", "content", "components")
            if name in message
        }
        flags = dict.fromkeys(("pinned", "tts", "mention_everyone"), False)
        return {
            "author": user(APPLICATION),
            "type": 0,
            "edited_timestamp": None,
            **flags,
            **empty,
            **kept,
        }

    def _stored(self, message):
        return reply(self._whole(message))

    async def _interact(self, who, guild, kind, data, message=None):
        token = str(next(self.ids))
        interaction = {
            "id": token,
            "token": token,
            "type": kind,
            "version": 1,
            "application_id": APPLICATION,
            "guild_id": str(guild),
            "channel_id": f"5{guild}",
            "channel": {"id": f"5{guild}", "type": 0, "name": "table", "position": 0},
            "member": {
                "user": user(who),
                "roles": [],
                "flags": 0,
                "joined_at": None,
                "permissions": "0",
            },
            "attachment_size_limit": 10**7,
            "data": data,
        }
        self.interactions[token] = kept = interaction | {
            "sent": time.monotonic(),
            "message": message,
        }
        event = interaction | ({"message": self._whole(message)} if message else {})
        await self.socket.send_json({"op": 0, "s": 2, "t": "INTERACTION_CREATE", "d": event})
        await self.until(lambda: "response" in kept)
        return kept

    async def command(self, who, command, guild=1, completing=False, **options):
        given = [
            {"name": key, "type": 3, "value": value, "focused": completing}
            for key, value in options.items()
        ]
        return await self._interact(
            who,
            guild,
            4 if completing else 2,
            {"id": "1", "name": command, "type": 1, "options": given},
        )

    async def click(self, who, message, label):
        for control in controls(message):
            values = [
                each["value"] for each in control.get("options", []) if each["label"] == label
            ]
            if values or control.get("label") == label:
                data = {
                    "custom_id": control["custom_id"],
                    "component_type": control["type"],
                    "values": values,
                }
                return await self._interact(who, 1, 3, data, message)
        raise AssertionError(f"no {label} in {message}")

    async def submit(self, who, opened, text):
        modal = opened["response"]["data"]
        box = {
            "type": 4,
            "id": 2,
            "custom_id": modal["components"][0]["component"]["custom_id"],
            "value": text,
        }
        data = {
            "custom_id": modal["custom_id"],
            "components": [{"type": 18, "id": 1, "component": box}],
        }
        return await self._interact(who, 1, 5, data, opened["message"])

    def having(self, text):
        return [each for each in self.messages if text in each["content"]]

    async def message(self, text):
        return (await self.until(lambda: self.having(text)))[-1]

    async def reply_to(self, interaction):
        done = await interaction
        return (
            await self.until(lambda: [m for m in self.messages if m.get("token") == done["token"]])
        )[0]
