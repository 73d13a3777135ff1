"""The limits that the Discord stand-in enforces, and the form of its refusals."""

import json
import re
import time
from pathlib import Path

from aiohttp import web


def reply(data, status=200):
    return web.Response(
        body=json.dumps(data).encode(), status=status, headers={"Content-Type": "application/json"}
    )


def error(status, code, text):
    return reply({"message": text, "code": code}, status)


def documented_permissions():
    guide = (Path(__file__).parents[2] / "docs/running/discord.md").read_text(encoding="utf-8")
    return int(re.search(r"permissions=(\d+)", guide)[1])


class Bucket:
    """So many requests in each window of time."""

    def __init__(self, limit, seconds, is_global=False):
        self.limit, self.seconds, self.is_global = limit, seconds, is_global
        self.left = self.reset = 0

    def refusal(self):
        """Counts a request, and gives a 429 if it is one too many."""
        if (now := time.time()) >= self.reset:
            self.left, self.reset = self.limit, now + self.seconds
        if self.left:
            self.left -= 1
            return None
        body = {
            "message": "Rate limited",
            "retry_after": self.reset - now,
            "global": self.is_global,
        }
        response = reply(body, 429)
        # Without Via, discord.py takes it for a ban by Cloudflare.
        response.headers.update({"Via": "1.1 google", "Retry-After": str(self.seconds)})
        return response

    def headers(self):
        return {
            "X-RateLimit-Bucket": "messages",
            "X-RateLimit-Limit": str(self.limit),
            "X-RateLimit-Remaining": str(self.left),
            "X-RateLimit-Reset": str(self.reset),
            "X-RateLimit-Reset-After": f"{max(self.reset - time.time(), 0.001):.3f}",
        }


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
