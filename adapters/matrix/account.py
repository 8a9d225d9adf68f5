"""Signing in: as the same device every time, for as long as that device's keys are here."""

import logging
from contextlib import suppress
from pathlib import Path

from adapters.matrix.api import MatrixApi, Rejected, SignedOut, text_at
from adapters.matrix.encryption import Encryption
from adapters.matrix.keyfolder import KeyFolder
from adapters.matrix.signing import DEVICE_NAME, PublishedKeys, cross_sign, password_login
from bot.model import UserError
from bot.settings import Settings
from bot.text import printable

log = logging.getLogger(__name__)

UNSIGNED = "The bot's device is not cross-signed, so strict clients will shut it out."
_NO_SUCH_LOGIN = "M_UNRECOGNIZED", "M_UNKNOWN"
_OAUTH_ONLY = (
    "The homeserver signs in only by OAuth, and takes no MATRIX_PASSWORD. Set MATRIX_ACCESS_TOKEN "
    "to a long-lived token from its admin: `mas-cli manage issue-compatibility-token` makes one."
)


class SignIn:
    """One attempt. Raises `UserError` for what the operator must put right."""

    def __init__(self, api: MatrixApi, settings: Settings, data_folder: Path) -> None:
        self._api = api
        self._settings = settings
        self._given_token = settings.matrix_access_token
        self.user = settings.matrix_user or ""
        self.folder = KeyFolder(data_folder, self.user)

    async def device(self) -> str:
        """Give the API a token that works, and return its device. The keys are left alone."""
        try:
            return await self._resume() or await self._log_in()
        except Rejected as error:
            if not self._given_token and error.code in _NO_SUCH_LOGIN:
                with suppress(Rejected):
                    await self._api.call("GET", "auth_metadata", version="v1")
                    raise UserError(_OAUTH_ONLY) from None
            raise self.refusal(error) from None

    async def with_keys(self) -> Encryption:
        """The caller closes it."""
        device = await self.device()
        self.folder.save()  # the key store is locked with a secret from it
        encryption = await Encryption.open(self._api, self.folder, device)
        try:
            await self._publish(encryption, device)
        except BaseException as error:
            encryption.close()
            if isinstance(error, Rejected):
                raise self.refusal(error) from None
            raise
        log.info("Signed in to Matrix as %s, on device %s.", self.user, device)
        return encryption

    def refusal(self, error: Rejected) -> UserError:
        """What it means that the server refused one of the calls of signing in."""
        if error.code == "M_FORBIDDEN" and not self._given_token:
            return UserError(f"The homeserver rejected MATRIX_PASSWORD for {self.user}.")
        if error.code.startswith("M_") and error.code != "M_UNRECOGNIZED":
            reason = printable(text_at(error.body, "error"), 200)
            return UserError(
                f"The homeserver would not let {self.user} sign in: {reason} ({error})"
            )
        return UserError(
            f"MATRIX_HOMESERVER does not answer as a homeserver ({error}). Use the base_url that "
            "your server's /.well-known/matrix/client gives."
        )

    def lost_keys(self) -> UserError:
        return UserError(
            f"The encryption keys of MATRIX_ACCESS_TOKEN's device are not in {self.folder.path}: "
            "they were lost, or another client has them. Restore that folder, sign in again for a "
            "new token, or set MATRIX_PASSWORD in its place."
        )

    def _check_user(self, user: str) -> None:
        if user != self.user:
            raise UserError(
                f"MATRIX_USER must be {printable(user, 255)}, as the homeserver has it."
            )

    async def _resume(self) -> str | None:
        """The device of the token that we have. None if it takes the password to get one."""
        if not (token := self._given_token or self.folder.saved.token):
            return None
        self._api.token = token
        try:
            me = await self._api.get("account", "whoami")
        except SignedOut as error:
            if self._given_token:
                raise UserError(
                    "The homeserver rejected MATRIX_ACCESS_TOKEN. One that is copied from a client "
                    "soon expires: set MATRIX_PASSWORD in its place."
                ) from None
            if not error.keeps_device:
                self.folder.saved.device = None
            return None
        self._check_user(text_at(me, "user_id"))
        if not me.get("device_id"):
            raise UserError(
                "MATRIX_ACCESS_TOKEN has no device, which encryption needs. Sign in for one."
            )
        return text_at(me, "device_id")

    async def _log_in(self) -> str:
        """Servers allow only a few of these, so the token is kept."""
        saved = self.folder.saved
        self.folder.save()  # if that fails, it should be before a device is made
        body = password_login(self._settings)
        if saved.device:
            body["device_id"] = saved.device
        session = await self._api.post("login", body=body)
        self._check_user(text_at(session, "user_id"))
        self._api.token = saved.token = text_at(session, "access_token")
        device = saved.device = text_at(session, "device_id")
        self.folder.save()
        return device

    async def _publish(self, encryption: Encryption, device: str) -> None:
        """See to it that the server gives out this device's keys, signed."""
        api, folder = self._api, self.folder
        folder.saved.fingerprint = encryption.fingerprint
        folder.save()
        published = await PublishedKeys.fetch(api, self.user)
        if not published.fingerprint(device):
            log.info("Matrix: device %s is new. Its keys are kept in %s.", device, folder.path)
            with suppress(Rejected):  # by its name, a successor knows that it was the bot's
                await api.put("devices", device, body={"display_name": DEVICE_NAME})
            await encryption.publish(device_too=True)
            published = await PublishedKeys.fetch(api, self.user)
        if published.fingerprint(device) != encryption.fingerprint:
            if self._given_token:
                raise self.lost_keys()
            # Others would go on encrypting to the lost keys for as long as this device exists.
            log.warning(
                "Matrix: the keys of device %s are missing from %s. The bot signs in as a new "
                "device, and cannot read what was encrypted for the old one.",
                device,
                folder.path,
            )
            await api.post("logout", body={})
            raise SignedOut(keeps_device=False)
        if obstacle := await cross_sign(api, self._settings, folder, device, published):
            log.warning("Matrix: %s %s", UNSIGNED, obstacle)
        elif published.key("master") and not published.is_signed(device):
            log.info("Matrix: signed the new device. Clients may say that the bot has changed.")
