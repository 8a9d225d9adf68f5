"""Checks a Telegram set-up without changing it."""

import asyncio
from contextlib import suppress

from telegram.error import InvalidToken

from adapters.telegram.api import FAILURES, Json, describe, open_api, rejected_token
from adapters.telegram.config import Config
from adapters.telegram.membership import PRIVACY_MODE, in_privacy_mode
from bot.model import Finding, UserError
from bot.text import printable

_SECONDS = 10
_TOKEN = "Telegram token"
_FAILURES = (OSError, *FAILURES)


async def diagnose(config: Config) -> list[Finding]:
    try:
        async with open_api(config) as api:
            findings = _account(await asyncio.wait_for(api.raw("getMe"), _SECONDS))
            with suppress(*_FAILURES):  # not every server has this method
                info = await asyncio.wait_for(api.raw("getWebhookInfo"), _SECONDS)
                findings.append(_delivery(config, info))
            return findings
    except UserError as error:
        problem = str(error)
    except InvalidToken:
        problem = str(rejected_token(config))
    except _FAILURES as error:
        check = "DEJALINK_TELEGRAM_API_URL" if config.api_url else "the network"
        problem = f"Could not reach Telegram ({describe(error)}). Check {check}."
    return [Finding(_TOKEN, False, problem)]


def _account(me: Json) -> list[Finding]:
    private = in_privacy_mode(me)
    inline = "On." if me.get("supports_inline_queries") else "Off. /setinline in BotFather adds it."
    findings = [
        Finding(_TOKEN, True, f"Signed in as @{me.get('username')}."),
        Finding("Telegram privacy mode", not private, PRIVACY_MODE if private else "Off."),
        Finding("Telegram inline mode", True, inline),
    ]
    if me.get("can_join_groups") is False:
        fix = "The bot cannot be added to groups. Allow it with /setjoingroups in BotFather."
        findings.append(Finding("Telegram groups", False, fix))
    return findings


def _delivery(config: Config, info: Json) -> Finding:
    subject, registered = "Telegram updates", info["url"]
    if not config.webhook_url:
        note = " `dejalink run` will delete the webhook that is set now." if registered else ""
        return Finding(subject, True, f"By polling.{note}")
    if registered != config.webhook_url:
        return Finding(subject, True, "By webhook, which `dejalink run` will set.")
    # Telegram keeps the last error after it is over; a backlog shows that it is not.
    if (error := info.get("last_error_message")) and info.get("pending_update_count"):
        return Finding(
            subject,
            False,
            f"Telegram cannot deliver to the webhook ({printable(error, 200)}). Check that the bot "
            "runs and that DEJALINK_TELEGRAM_WEBHOOK_URL leads to "
            "DEJALINK_TELEGRAM_WEBHOOK_LISTEN.",
        )
    return Finding(subject, True, "By webhook.")
