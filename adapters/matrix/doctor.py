"""Checks a Matrix set-up, for `dejalink doctor` and `dejalink setup`.

It leaves the key store alone, which a running bot may have open.
"""

import asyncio
import re
from contextlib import suppress
from pathlib import Path

import aiohttp

from adapters.matrix.account import UNSIGNED, PublishedKeys, SignIn, password_login
from adapters.matrix.api import Limited, MatrixApi, Rejected, list_at, object_at, text_at
from adapters.matrix.membership import inviters
from adapters.proxies import proxy_for
from bot.errors import UserError
from bot.model import Finding
from bot.ports import TryLater
from bot.settings import Settings

_SECONDS = 15
_ACCOUNT = "Matrix account"
_ENCRYPTION = "Matrix encryption"
_TIMEOUT = aiohttp.ClientTimeout(total=10)


async def diagnose(api: MatrixApi, settings: Settings, data_folder: Path) -> list[Finding]:
    try:
        async with asyncio.timeout(_SECONDS):
            return await _findings(api, settings, SignIn(api, settings, data_folder))
    except UserError as error:
        problem = str(error)
    except Limited as error:
        problem = f"The homeserver limits sign-ins. Try again in {error.seconds or 60:.0f} s."
    except (TryLater, TimeoutError) as error:
        reason = str(error) or "no answer"
        problem = f"Could not reach the homeserver ({reason}). Check MATRIX_HOMESERVER."
    return [Finding(_ACCOUNT, False, problem)]


async def _findings(api: MatrixApi, settings: Settings, sign_in: SignIn) -> list[Finding]:
    """A sign-in by password is kept for the bot, as servers allow only a few."""
    device = await sign_in.device()
    try:
        rooms = len(list_at(await api.get("joined_rooms"), "joined_rooms"))
        published = await PublishedKeys.fetch(api, sign_in.user)
    except Rejected as error:
        raise sign_in.refusal(error) from None
    allowed = ", ".join(inviters(settings))
    nobody = "Nobody may invite the bot. Set DEJALINK_OWNERS=matrix:@you:example.org."
    return [
        Finding(_ACCOUNT, True, f"Signed in as {sign_in.user}. Rooms joined: {rooms}."),
        Finding("Matrix invitations", bool(allowed), f"From {allowed}." if allowed else nobody),
        _encryption(settings, sign_in, device, published),
    ]


def _encryption(
    settings: Settings, sign_in: SignIn, device: str, published: PublishedKeys
) -> Finding:
    folder = sign_in.folder
    if not published.fingerprint(device):
        return Finding(_ENCRYPTION, True, f"The bot will make keys in {folder.path}.")
    if not folder.holds(published.fingerprint(device)):
        if settings.matrix_access_token:
            return Finding(_ENCRYPTION, False, str(sign_in.lost_keys()))
        lost = (
            f"The keys of device {device} are missing from {folder.path}. Restore that folder, "
            "or the bot will sign in as a new device."
        )
        return Finding(_ENCRYPTION, False, lost)
    if not published.is_signed(device):
        return Finding(_ENCRYPTION, False, f"{UNSIGNED} At its start, the bot logs what to do.")
    return Finding(_ENCRYPTION, True, f"Device {device} is cross-signed. Keys: {folder.path}.")


async def find_homeserver(server: str) -> str | None:
    """The address that the server of an id publishes for clients."""
    url = f"https://{re.sub(r':[0-9]+$', '', server)}/.well-known/matrix/client"
    with suppress(aiohttp.ClientError, TimeoutError, ValueError):
        async with aiohttp.request(
            "GET", url, proxy=proxy_for(url, "Matrix"), timeout=_TIMEOUT, raise_for_status=True
        ) as answer:
            published = object_at(await answer.json(content_type=None), "m.homeserver")
        # The password goes there, so nobody on the way may have had a say in it.
        is_secure = all(step.url.scheme == "https" for step in (*answer.history, answer))
        if is_secure and re.fullmatch("https?://[!-~]+", found := text_at(published, "base_url")):
            return found.rstrip("/")
    return None


async def rejects_password(settings: Settings) -> bool:
    """The doctor can't tell while an earlier sign-in lasts. Other faults are left to it."""
    api = MatrixApi(settings.matrix_homeserver or "")
    try:
        api.token = text_at(await api.post("login", body=password_login(settings)), "access_token")
        await api.post("logout", body={})
    except (Rejected, TryLater) as error:
        return isinstance(error, Rejected) and error.code == "M_FORBIDDEN"
    finally:
        await api.close()
    return False
