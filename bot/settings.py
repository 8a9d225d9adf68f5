"""The operator's variables, checked once at start."""

import os
import re
from difflib import SequenceMatcher
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import urlsplit

from platformdirs import user_data_path
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from bot.chat.preferences import Mode
from bot.errors import UserError
from bot.text import printable
from bot.wording.languages import ENGLISH, LANGUAGES, language_for

# Libraries read these from the environment themselves, and know no settings file.
_FOR_LIBRARIES = re.compile(r"SSL_CERT_(FILE|DIR)|(?i:(https?|all|no)_proxy)")
_MATRIX_SERVER = r"([\w.-]+|\[[\da-fA-F:.]+\])(:\d+)?"


def _url(*schemes: str) -> AfterValidator:
    def check(text: str) -> str:
        try:
            parts = urlsplit(text)
            valid = parts.scheme in schemes and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid:
            raise ValueError(f"must be an address that starts with {schemes[0]}://")
        return text.rstrip("/")

    return AfterValidator(check)


def _without_login(url: str) -> str:
    """A login in the address would need the header that carries the token."""
    if "@" in urlsplit(url).netloc:
        raise ValueError("must hold no user name or password")
    return url


def _matching(pattern: str, expected: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(expected)
        return text

    return AfterValidator(check)


def _listen_address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not (port.isdecimal() and 0 < int(port) < 65536):
        raise ValueError("must be PORT or HOST:PORT")
    return host.strip("[]") or "127.0.0.1", int(port)


def _digits(text: str) -> str:
    """To some, 1.000 is a thousand. To pydantic it is one."""
    if not text.isdecimal():
        raise ValueError("must be a whole number in digits alone, such as 1000")
    return text


def _networks(text: str) -> list[IPv4Network | IPv6Network]:
    try:
        return [ip_network(part, strict=False) for part in text.replace(",", " ").split()]
    except ValueError:
        raise ValueError("must be networks such as 10.1.0.0/16, separated by commas") from None


def _shards(text: str) -> list[int]:
    parts = [re.fullmatch(r"(\d{1,5})(?:-(\d{1,5}))?", p) for p in text.replace(",", " ").split()]
    ranges = [range(int(p[1]), int(p[2] or p[1]) + 1) if p else range(0) for p in parts]
    if not (ranges and all(ranges)):
        raise ValueError("must be shard numbers such as 0-3 or 0,2")
    return sorted({shard for each in ranges for shard in each})


def _language(text: str) -> str:
    if not (tag := language_for(text)):
        raise ValueError(f"must be one of {', '.join(LANGUAGES)}")
    return tag


def _ids(pattern: str, expected: str) -> BeforeValidator:
    def parse(text: str) -> list[str]:
        found = (name.partition(":") for name in re.split(r"[,;\s]+", text) if name)
        names = [platform.lower() + colon + rest for platform, colon, rest in found]
        if not (names and all(re.fullmatch(pattern, name) for name in names)):
            raise ValueError(f"must be {expected}")
        if "*" in names and len(names) > 1:
            raise ValueError("must be either * for every chat, or a list")
        return names

    return BeforeValidator(parse)


def _inviters(text: str) -> list[str]:
    found = text.replace(",", " ").split()
    if not all(re.fullmatch(rf"\*|(@[^:]+:)?{_MATRIX_SERVER}", each) for each in found):
        raise ValueError("must be users or servers, such as @ana:example.org,friends.example")
    return found


def default_data_folder() -> Path:
    return user_data_path("dejalink", appauthor=False)


HttpUrl = Annotated[str, _url("https", "http")]
Homeserver = Annotated[HttpUrl, AfterValidator(_without_login)]
Chats = Annotated[
    frozenset[str],
    _ids(
        r"\*|telegram:-?\d+|discord:\d+|matrix:!\S+",
        "* or chats such as telegram:-1001234,discord:5678,matrix:!abc:example.org",
    ),
]
Owners = Annotated[
    frozenset[str],
    _ids(
        rf"(telegram|discord):\d+|matrix:@[^:\s]+:{_MATRIX_SERVER}",
        "users such as telegram:1234,discord:5678,matrix:@ana:example.org",
    ),
]
Number = Annotated[int, Field(gt=0, le=100_000), BeforeValidator(_digits)]
Listen = Annotated[tuple[str, int], BeforeValidator(_listen_address)]
Token = Annotated[str, _matching(r"[!-~]+", "must be the token alone, without spaces")]
Secret = Annotated[str, _matching(r"[A-Za-z0-9_-]{1,256}", "must be letters, digits, _ or -")]
MatrixUser = Annotated[
    str,
    _matching(rf"@[^:\s]+:{_MATRIX_SERVER}", "must be a full id, such as @dejalink:example.org"),
]


class Settings(BaseModel):
    """A field's variable is its name in capitals, after DEJALINK_ unless it signs in."""

    model_config = ConfigDict(
        frozen=True,
        alias_generator=lambda name: ("" if "token" in name else "DEJALINK_") + name.upper(),
    )

    telegram_bot_token: Token | None = Field(None, repr=False)
    discord_bot_token: Token | None = Field(None, repr=False)
    database_url: str = Field(
        default_factory=lambda: f"sqlite:///{default_data_folder() / 'dejalink.db'}", repr=False
    )
    default_mode: Annotated[Mode, BeforeValidator(str.lower)] = Mode.AUTO
    default_language: Annotated[str, AfterValidator(_language)] = ENGLISH
    allowed_chats: Chats | None = None
    owners: Owners = frozenset()
    retention_days: Number | None = None
    health_listen: Listen | None = None
    fetch_proxy: Annotated[str, _url("http", "https")] | None = Field(None, repr=False)
    fetch_allow: Annotated[tuple[IPv4Network | IPv6Network, ...], BeforeValidator(_networks)] = ()
    telegram_api_url: HttpUrl | None = None
    telegram_webhook_url: HttpUrl | None = None
    telegram_webhook_secret: Secret | None = Field(None, repr=False)
    telegram_webhook_listen: Listen = ("127.0.0.1", 8443)
    discord_api_url: HttpUrl | None = None
    discord_gateway_url: Annotated[str, _url("wss", "ws")] | None = None
    discord_shard_count: Number | None = None
    discord_shards: Annotated[tuple[int, ...], BeforeValidator(_shards)] | None = None
    matrix_homeserver: Homeserver | None = Field(None, alias="MATRIX_HOMESERVER")
    matrix_user: MatrixUser | None = Field(None, alias="MATRIX_USER")
    matrix_password: str | None = Field(None, alias="MATRIX_PASSWORD", repr=False)
    matrix_access_token: Token | None = Field(None, repr=False)
    matrix_inviters: Annotated[tuple[str, ...], BeforeValidator(_inviters)] = ()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.telegram_webhook_url and not self.telegram_webhook_secret:
            raise ValueError(
                "DEJALINK_TELEGRAM_WEBHOOK_URL needs DEJALINK_TELEGRAM_WEBHOOK_SECRET, "
                "or anyone could post updates"
            )
        if self.discord_shards and max(self.discord_shards) >= (self.discord_shard_count or 0):
            raise ValueError(
                "DEJALINK_DISCORD_SHARDS needs a DEJALINK_DISCORD_SHARD_COUNT above its last shard"
            )
        matrix = {
            "MATRIX_HOMESERVER": self.matrix_homeserver,
            "MATRIX_USER": self.matrix_user,
            "MATRIX_PASSWORD (or MATRIX_ACCESS_TOKEN)": self.matrix_secret,
        }
        if any(matrix.values()) and (missing := [name for name in matrix if not matrix[name]]):
            raise ValueError(f"Matrix also needs {' and '.join(missing)}")
        return self

    @property
    def matrix_secret(self) -> str | None:
        return self.matrix_access_token or self.matrix_password

    @property
    def has_account(self) -> bool:
        return bool(self.telegram_bot_token or self.discord_bot_token or self.matrix_secret)

    def names_an_owner(self, platform: str) -> bool:
        named = any(owner.startswith(f"{platform}:") for owner in self.owners)
        return named or (platform == "matrix" and bool(self.matrix_inviters))

    @property
    def secrets(self) -> list[str]:
        found = self.telegram_bot_token, self.discord_bot_token, self.telegram_webhook_secret
        return [each for each in (*found, self.matrix_password, self.matrix_access_token) if each]


VARIABLES = (*(str(field.alias) for field in Settings.model_fields.values()), "DEJALINK_RULES")
_COMMON = {"DATABASE_URL", "DEFAULT_LANGUAGE", "DEFAULT_MODE"}  # in many programs' environments


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one, other).ratio()


def _split(name: str) -> tuple[bool, str]:
    """Whether it starts with our name, however that is typed, and the rest of it."""
    first, _, rest = name.upper().replace("-", "_").partition("_")
    return (True, rest) if _likeness(first, "DEJALINK") > 0.8 else (False, name.upper())


def _meant(name: str) -> str | None:
    """The setting that it resembles. Without our name before it, it must be very like one."""
    is_ours, stem = _split(name)
    stems = {known: known.removeprefix("DEJALINK_") for known in VARIABLES}
    words = set(stem.split("_"))
    likeness, nearest = max(
        (_likeness(stem, other) + 0.2 * (is_ours and words <= set(other.split("_"))), known)
        for known, other in stems.items()
    )
    return nearest if likeness > (0.75 if is_ours else 0.83) else None


def _advice(name: str, meant: str | None) -> str:
    return f"{printable(name, 80)} is not a setting." + (f" Did you mean {meant}?" if meant else "")


def unknown_variables(environment: dict[str, str]) -> list[str]:
    """Advice for each variable that looks like one of ours, but may be another program's."""
    return [
        _advice(name, meant)
        for name in sorted(environment.keys() - {*VARIABLES, *_COMMON})
        if ((meant := _meant(name)) and meant not in environment) or _split(name)[0]
    ]


def load_settings(environment: dict[str, str]) -> Settings:
    for name in sorted(environment.keys() - VARIABLES):
        if _split(name)[0] and (meant := _meant(name)):  # going on would ignore a limit or a proxy
            raise UserError(_advice(name, meant))
    if (bundle := environment.get("SSL_CERT_FILE")) and not Path(bundle).is_file():
        raise UserError("SSL_CERT_FILE: there is no such file.")
    os.environ.update({n: v for n, v in environment.items() if _FOR_LIBRARIES.fullmatch(n)})
    try:
        return Settings.model_validate(environment)
    except ValidationError as error:
        first = error.errors()[0]  # its message never holds the value, which may be a secret
        problem = first["msg"].removeprefix("Value error, ").replace("Input should", "must")
        raise UserError(" ".join([*map(str, first["loc"][:1]), f"{problem}."])) from None
