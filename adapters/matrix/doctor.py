"""Checks a Matrix set-up. It leaves the key store alone, which a running bot may have open."""

import asyncio
from pathlib import Path

from adapters.matrix.account import UNSIGNED, SignIn
from adapters.matrix.api import Limited, MatrixApi, Rejected, list_at
from adapters.matrix.membership import inviters
from adapters.matrix.signing import PublishedKeys
from bot.model import Finding, UserError
from bot.ports import TryLater
from bot.settings import Settings

_SECONDS = 15
_ACCOUNT = "Matrix account"
_ENCRYPTION = "Matrix encryption"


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
