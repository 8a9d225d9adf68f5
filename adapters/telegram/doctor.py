"""Checks a Telegram set-up without changing it."""

import asyncio
from contextlib import suppress

from telegram import User, WebhookInfo
from telegram.error import InvalidToken

from adapters.telegram.api import FAILURES, Api, describe
from adapters.telegram.membership import PRIVACY_MODE, in_privacy_mode
from bot.errors import UserError
from bot.model import Finding
from bot.settings import Settings
from bot.text import printable

_SECONDS = 10
_TOKEN = "Telegram token"
_FAILURES = (OSError, *FAILURES)


async def diagnose(api: Api, settings: Settings) -> list[Finding]:
    try:
        findings = _account(await asyncio.wait_for(api.bot.get_me(), _SECONDS), settings)
        with suppress(*_FAILURES):  # not every server has this method
            info = await asyncio.wait_for(api.bot.get_webhook_info(), _SECONDS)
            findings.append(_delivery(settings.telegram_webhook_url, info))
        return findings
    except UserError as error:
        problem = str(error)
    except InvalidToken:
        problem = str(api.rejected_token())
    except _FAILURES as error:
        check = "DEJALINK_TELEGRAM_API_URL" if settings.telegram_api_url else "the network"
        problem = f"Could not reach Telegram ({describe(error)}). Check {check}."
    return [Finding(_TOKEN, False, problem)]


def _account(me: User, settings: Settings) -> list[Finding]:
    private = in_privacy_mode(me)
    # Then the bot prints an invitation, which adds it as an admin: an admin sees every message.
    is_invited = settings.allowed_chats is None and not any(
        owner.startswith("telegram:") for owner in settings.owners
    )
    privacy = PRIVACY_MODE if private else "Off."
    inline = "On." if me.supports_inline_queries else "Off. /setinline in BotFather adds it."
    findings = [
        Finding(_TOKEN, True, f"Signed in as @{me.username}."),
        Finding("Telegram privacy mode", is_invited or not private, privacy),
        Finding("Telegram inline mode", True, inline),
    ]
    if me.can_join_groups is False:
        fix = "The bot cannot be added to groups. Allow it with /setjoingroups in BotFather."
        findings.append(Finding("Telegram groups", False, fix))
    return findings


def _delivery(webhook_url: str | None, info: WebhookInfo) -> Finding:
    subject = "Telegram updates"
    if not webhook_url:
        note = " A webhook is set: the bot starts only if it was set with this database."
        return Finding(subject, True, f"By polling.{note if info.url else ''}")
    if info.url != webhook_url:
        return Finding(subject, True, "By webhook, which the bot will set.")
    # Telegram keeps the last error after it is over; a backlog shows that it is not.
    if (error := info.last_error_message) and info.pending_update_count:
        return Finding(
            subject,
            False,
            f"Telegram cannot deliver to the webhook ({printable(error, 200)}). Check that the bot "
            "runs and that DEJALINK_TELEGRAM_WEBHOOK_URL leads to "
            "DEJALINK_TELEGRAM_WEBHOOK_LISTEN.",
        )
    return Finding(subject, True, "By webhook.")
