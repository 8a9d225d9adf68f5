"""Signing in: as the same device every time, for as long as that device's keys are here."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from adapters.matrix.api import Api, Rejected, SignedOut, text_at
from adapters.matrix.config import Config
from adapters.matrix.encryption import Encryption, open_encryption
from adapters.matrix.keyfolder import KeyFolder
from adapters.matrix.signing import DEVICE_NAME, PublishedKeys, cross_sign, password_login
from bot.model import UserError
from bot.text import printable

log = logging.getLogger(__name__)

UNSIGNED = "The bot's device is not cross-signed, so strict clients will shut it out."


def refusal(config: Config, error: Rejected) -> UserError:
    """What it means that the server refused one of the calls of signing in."""
    if error.code == "M_FORBIDDEN" and not config.access_token:
        return UserError(f"The homeserver rejected MATRIX_PASSWORD for {config.user}.")
    if error.code.startswith("M_") and error.code != "M_UNRECOGNIZED":
        reason = printable(text_at(error.body, "error"), 200)
        return UserError(f"The homeserver would not let {config.user} sign in: {reason} ({error})")
    return UserError(
        f"MATRIX_HOMESERVER does not answer as a homeserver ({error}). Use the base_url that "
        "your server's /.well-known/matrix/client gives."
    )


def lost_keys(folder: KeyFolder) -> UserError:
    return UserError(
        f"The encryption keys of MATRIX_ACCESS_TOKEN's device are not in {folder.path}: they were "
        "lost, or another client has them. Restore that folder, sign in again for a new token, "
        "or set MATRIX_PASSWORD in its place."
    )


def _check_user(config: Config, user: str) -> None:
    if user != config.user:
        raise UserError(f"MATRIX_USER must be {printable(user, 255)}, as the homeserver has it.")


async def resume(api: Api, config: Config, folder: KeyFolder) -> str | None:
    """The device of the token that we have. None if it takes the password to get one."""
    api.token = config.access_token or folder.saved.token
    if not api.token:
        return None
    try:
        me = await api.get("account", "whoami")
    except SignedOut as error:
        if config.access_token:
            raise UserError(
                "The homeserver rejected MATRIX_ACCESS_TOKEN. One that is copied from a client "
                "soon expires: set MATRIX_PASSWORD in its place."
            ) from None
        if not error.keeps_device:
            folder.saved.device = None
        return None
    _check_user(config, text_at(me, "user_id"))
    if not me.get("device_id"):
        raise UserError(
            "MATRIX_ACCESS_TOKEN has no device, which encryption needs. Sign in for one."
        )
    return text_at(me, "device_id")


async def log_in(api: Api, config: Config, folder: KeyFolder) -> str:
    """Servers allow only a few of these, so the token is kept."""
    folder.save()  # if that fails, it should be before a device is made
    body = password_login(config)
    if folder.saved.device:
        body["device_id"] = folder.saved.device
    api.token = None
    session = await api.post("login", body=body)
    _check_user(config, text_at(session, "user_id"))
    api.token = folder.saved.token = text_at(session, "access_token")
    device = folder.saved.device = text_at(session, "device_id")
    folder.save()
    return device


@asynccontextmanager
async def signed_in(api: Api, config: Config) -> AsyncIterator[Encryption]:
    folder = KeyFolder(config)
    device = await resume(api, config, folder) or await log_in(api, config, folder)
    folder.save()  # the key store is locked with a secret from it
    async with open_encryption(api, folder, device) as encryption:
        folder.saved.fingerprint = encryption.fingerprint
        folder.save()
        published = await PublishedKeys.fetch(api, config.user)
        if not published.fingerprint(device):
            log.info("Matrix: device %s is new. Its keys are kept in %s.", device, folder.path)
            with suppress(Rejected):  # by its name, a successor knows that it was the bot's
                await api.put("devices", device, body={"display_name": DEVICE_NAME})
            await encryption.publish(device_too=True)
            published = await PublishedKeys.fetch(api, config.user)
        if published.fingerprint(device) != encryption.fingerprint:
            if config.access_token:
                raise lost_keys(folder)
            # Others would go on encrypting to the lost keys for as long as this device exists.
            log.warning(
                "Matrix: the keys of device %s are missing from %s. The bot signs in as a new "
                "device, and cannot read what was encrypted for the old one.",
                device,
                folder.path,
            )
            await api.post("logout", body={})
            raise SignedOut(keeps_device=False)
        if obstacle := await cross_sign(api, config, folder, device, published):
            log.warning("Matrix: %s %s", UNSIGNED, obstacle)
        elif published.key("master") and not published.is_signed(device):
            log.info("Matrix: signed the new device. Clients may say that the bot has changed.")
        log.info("Signed in to Matrix as %s, on device %s.", config.user, device)
        yield encryption
