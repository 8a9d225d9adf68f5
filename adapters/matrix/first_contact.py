"""What `dejalink setup` asks a Matrix server before anything is saved."""

import re
from contextlib import suppress

import aiohttp

from adapters.matrix.api import MatrixApi, Rejected, object_at, text_at
from adapters.matrix.signing import password_login
from adapters.proxies import proxy_for
from bot.ports import TryLater
from bot.settings import Settings

_TIMEOUT = aiohttp.ClientTimeout(total=10)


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
