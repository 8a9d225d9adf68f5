"""Checks a Matrix set-up. It leaves the key store alone, which a running bot may have open."""

import asyncio

from adapters.matrix.account import UNSIGNED, log_in, lost_keys, refusal, resume
from adapters.matrix.api import Api, Limited, Rejected, list_at, open_api
from adapters.matrix.config import Config, server_of
from adapters.matrix.keyfolder import KeyFolder
from adapters.matrix.signing import PublishedKeys
from bot.model import Finding, UserError
from bot.ports import TryLater

_SECONDS = 15
_ACCOUNT = "Matrix account"
_ENCRYPTION = "Matrix encryption"


async def diagnose(config: Config) -> list[Finding]:
    try:
        async with open_api(config.homeserver) as api, asyncio.timeout(_SECONDS):
            return await _findings(api, config)
    except UserError as error:
        problem = str(error)
    except Rejected as error:
        problem = str(refusal(config, error))
    except Limited as error:
        problem = f"The homeserver limits sign-ins. Try again in {error.seconds or 60:.0f} s."
    except (TryLater, TimeoutError) as error:
        reason = str(error) or "no answer"
        problem = f"Could not reach the homeserver ({reason}). Check MATRIX_HOMESERVER."
    return [Finding(_ACCOUNT, False, problem)]


async def _findings(api: Api, config: Config) -> list[Finding]:
    """A sign-in by password is kept for `dejalink run`, as servers allow only a few."""
    folder = KeyFolder(config)
    device = await resume(api, config, folder) or await log_in(api, config, folder)
    rooms = len(list_at(await api.get("joined_rooms"), "joined_rooms"))
    inviters = ", ".join(config.inviters) or server_of(config.user)
    return [
        Finding(_ACCOUNT, True, f"Signed in as {config.user}. Rooms joined: {rooms}."),
        Finding("Matrix invitations", True, f"Accepted from {inviters}."),
        _encryption(config, folder, device, await PublishedKeys.fetch(api, config.user)),
    ]


def _encryption(
    config: Config, folder: KeyFolder, device: str, published: PublishedKeys
) -> Finding:
    if not published.fingerprint(device):
        return Finding(_ENCRYPTION, True, f"`dejalink run` will make keys in {folder.path}.")
    if not folder.holds(published.fingerprint(device)):
        lost = (
            f"The keys of device {device} are missing from {folder.path}. Restore that folder, "
            "or `dejalink run` will sign in as a new device."
        )
        return Finding(_ENCRYPTION, False, str(lost_keys(folder)) if config.access_token else lost)
    if not published.is_signed(device):
        return Finding(_ENCRYPTION, False, f"{UNSIGNED} `dejalink run` logs what to do.")
    return Finding(_ENCRYPTION, True, f"Device {device} is cross-signed. Keys: {folder.path}.")
