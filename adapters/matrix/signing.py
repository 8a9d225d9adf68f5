"""Cross-signing, which matrix-nio lacks. Strict clients shut out a device that is not signed."""

import hashlib
from http import HTTPStatus

from nio import Api as Nio
from vodozemac import Account

from adapters.matrix.api import Json, MatrixApi, Rejected, object_at, text_at
from adapters.matrix.keyfolder import KeyFolder
from bot.settings import Settings
from bot.text import printable

DEVICE_NAME = "dejalink"
_USAGES = ("master", "self_signing", "user_signing")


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


def _own_keys(folder: KeyFolder) -> dict[str, Account]:
    """Saved before they are published, as replacing them takes the password."""
    secret = hashlib.sha256(folder.saved.pickle_key.encode()).digest()
    if not folder.saved.cross_signing:
        folder.saved.cross_signing = {usage: Account().pickle(secret) for usage in _USAGES}
        folder.save()
    return {u: Account.from_pickle(key, secret) for u, key in folder.saved.cross_signing.items()}


async def cross_sign(
    api: MatrixApi, settings: Settings, folder: KeyFolder, device: str, published: PublishedKeys
) -> str | None:
    """Sign the device, whose published key the caller has checked. Or return why it can't be."""
    if published.is_signed(device):
        return None
    keys = _own_keys(folder)
    if published.key("self_signing") != _public(keys["self_signing"]):
        if published.key("master") and (others := await _other_sessions(api, published, device)):
            return (  # it may be a person's account, whose identity is not ours to replace
                f"The account has an identity that another client made ({others}). "
                "Sign that session out and start the bot again."
            )
        if obstacle := await _publish(api, settings, published.user, keys):
            return obstacle
    signed = _signed(object_at(published.devices, device), published.user, keys["self_signing"])
    result = await api.post("keys", "signatures", "upload", body={published.user: {device: signed}})
    return "The server rejected the signature." if result.get("failures") else None


async def _other_sessions(api: MatrixApi, published: PublishedKeys, device: str) -> str:
    names = [
        text_at(each, "display_name") or each["device_id"]
        for each in (await api.get("devices"))["devices"]
        if each["device_id"] != device and published.is_signed(each["device_id"])
    ]
    return printable(", ".join(name for name in names if name != DEVICE_NAME), 200)


def password_login(settings: Settings) -> Json:
    identifier = {"type": "m.id.user", "user": settings.matrix_user}
    return {
        "type": "m.login.password",
        "identifier": identifier,
        "password": settings.matrix_password,
    }


async def _publish(
    api: MatrixApi, settings: Settings, user: str, keys: dict[str, Account]
) -> str | None:
    body: Json = {}
    for usage, key in keys.items():
        public = {f"ed25519:{_public(key)}": _public(key)}
        described = {"user_id": user, "usage": [usage], "keys": public}
        body[f"{usage}_key"] = _signed(described, user, keys["master"])
    while True:
        try:
            await api.post("keys", "device_signing", "upload", body=body)
        except Rejected as error:
            if error.status != HTTPStatus.UNAUTHORIZED or "auth" in body:
                return f"The server refused the new keys ({error})."
            stages = object_at(error.body, "params")
            if pages := [url for stage in stages if (url := object_at(stages, stage).get("url"))]:
                return (
                    f"Allow a new identity at {printable(pages[0], 200)} and start the bot again."
                )
            if not settings.matrix_password:
                return (
                    "Replacing the account's identity takes MATRIX_PASSWORD. Set it for one start."
                )
            body["auth"] = password_login(settings) | {"session": error.body.get("session")}
        else:
            return None
