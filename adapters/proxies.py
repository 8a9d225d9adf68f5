"""The proxy that the environment names for a platform's API."""

from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from bot.errors import UserError


def proxy_for(url: str, platform: str) -> str | None:
    """Read once: aiohttp's `trust_env` does it in a thread for every call, and skips ALL_PROXY."""
    address, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(address.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(address.netloc):
        return None
    if "://" not in proxy:
        return f"http://{proxy}"
    if not proxy.startswith(("http://", "https://")):
        raise UserError(
            f"{platform} can be reached only through an http:// or https:// proxy. "
            f"Change {address.scheme.upper()}_PROXY or ALL_PROXY."
        )
    return proxy
