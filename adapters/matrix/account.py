"""Signing in: as the same device every time, for as long as that device's keys are here."""

import hashlib
import logging
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path

from nio import Api as Nio
from vodozemac import Account

from adapters.matrix.api import Json, MatrixApi, Rejected, SignedOut, object_at, text_at
from adapters.matrix.encryption import Encryption
from adapters.matrix.keyfolder import KeyFolder
from bot.errors import UserError
from bot.settings import Settings
from bot.text import printable

log = logging.getLogger(__name__)

DEVICE_NAME = "dejalink"
_USAGES = ("master", "self_signing", "user_signing")

UNSIGNED = "The bot's device is not cross-signed, so strict clients will shut it out."
_NO_SUCH_LOGIN = "M_UNRECOGNIZED", "M_UNKNOWN"
_NEEDS_PASSWORD = "Replacing the account's identity takes MATRIX_PASSWORD. Set it for one start."
_OAUTH_ONLY = (
    "The homeserver signs in only by OAuth, and takes no MATRIX_PASSWORD. Set MATRIX_ACCESS_TOKEN "
    "to a long-lived token from its admin: `mas-cli manage issue-compatibility-token` makes one."
)


class PublishedKeys:
    """What the server tells everyone about the bot's account."""

    def __init__(self, user: str, response: Json) -> None:
        self.user = user
        self._response = response
        self.devices = object_at(response, "device_keys", user)

    @classmethod
    async def fetch(cls, api: MatrixApi, user: str) -> "PublishedKeys":
        return cls(user, await api.post("keys", "query", body={"device_keys": {user: []}}))

    def fingerprint(self, device: str) -> str:
        return text_at(object_at(self.devices, device, "keys"), f"ed25519:{device}")

    def key(self, usage: str) -> str | None:
        keys = object_at(self._response, f"{usage}_keys", self.user, "keys")
        return next(iter(keys.values()), None)

    def is_signed(self, device: str) -> bool:
        signatures = object_at(self.devices, device, "signatures", self.user)
        return f"ed25519:{self.key('self_signing')}" in signatures


def _public(key: Account) -> str:
    return key.ed25519_key.to_base64()


def _signed(value: Json, user: str, key: Account) -> Json:
    bare = {name: part for name, part in value.items() if name not in ("signatures", "unsigned")}
    signature = key.sign(Nio.to_canonical_json(bare).encode()).to_base64()
    return bare | {"signatures": {user: {f"ed25519:{_public(key)}": signature}}}


def password_login(settings: Settings) -> Json:
    identifier = {"type": "m.id.user", "user": settings.matrix_user}
    return {
        "type": "m.login.password",
        "identifier": identifier,
        "password": settings.matrix_password,
    }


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
        if obstacle := await self._cross_sign(device, published):
            log.warning("Matrix: %s %s", UNSIGNED, obstacle)
        elif published.key("master") and not published.is_signed(device):
            log.info("Matrix: signed the new device. Clients may say that the bot has changed.")

    async def _cross_sign(self, device: str, published: PublishedKeys) -> str | None:
        """Sign the device, whose published key was checked, or return why it can't be.

        matrix-nio lacks this, and strict clients shut out a device that is not signed.
        """
        if published.is_signed(device):
            return None
        keys = self._identity()
        if published.key("self_signing") != _public(keys["self_signing"]):
            if published.key("master") and (others := await self._others(device, published)):
                return (  # it may be a person's account, whose identity is not ours to replace
                    f"The account has an identity that another client made ({others}). "
                    "Sign that session out and start the bot again."
                )
            if obstacle := await self._publish_identity(keys):
                return obstacle
        signed = _signed(object_at(published.devices, device), self.user, keys["self_signing"])
        body = {self.user: {device: signed}}
        result = await self._api.post("keys", "signatures", "upload", body=body)
        return "The server rejected the signature." if result.get("failures") else None

    def _identity(self) -> dict[str, Account]:
        """The cross-signing keys. Saved before they are published: new ones take the password."""
        saved = self.folder.saved
        secret = hashlib.sha256(saved.pickle_key.encode()).digest()
        if not saved.cross_signing:
            saved.cross_signing = {usage: Account().pickle(secret) for usage in _USAGES}
            self.folder.save()
        return {u: Account.from_pickle(key, secret) for u, key in saved.cross_signing.items()}

    async def _others(self, device: str, published: PublishedKeys) -> str:
        """The names of the signed sessions that were never the bot's."""
        names = [
            text_at(each, "display_name") or each["device_id"]
            for each in (await self._api.get("devices"))["devices"]
            if each["device_id"] != device and published.is_signed(each["device_id"])
        ]
        return printable(", ".join(name for name in names if name != DEVICE_NAME), 200)

    async def _publish_identity(self, keys: dict[str, Account]) -> str | None:
        body: Json = {}
        for usage, key in keys.items():
            public = {f"ed25519:{_public(key)}": _public(key)}
            described = {"user_id": self.user, "usage": [usage], "keys": public}
            body[f"{usage}_key"] = _signed(described, self.user, keys["master"])
        while True:
            try:
                await self._api.post("keys", "device_signing", "upload", body=body)
                return None
            except Rejected as error:
                if error.status != HTTPStatus.UNAUTHORIZED or "auth" in body:
                    return f"The server refused the new keys ({error})."
                stages = object_at(error.body, "params")
                if urls := [
                    url for stage in stages if (url := object_at(stages, stage).get("url"))
                ]:
                    page = printable(urls[0], 200)
                    return f"Allow a new identity at {page} and start the bot again."
                if not self._settings.matrix_password:
                    return _NEEDS_PASSWORD
                session = {"session": error.body.get("session")}
                body["auth"] = password_login(self._settings) | session
