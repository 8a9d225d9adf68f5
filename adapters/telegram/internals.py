"""The one use of a private name in python-telegram-bot."""

from typing import Any

from telegram import Bot

_TIMEOUT_SECONDS = 30  # long, because a send that is given up on may still arrive, and then twice


class Api(Bot):
    async def raw(self, method: str, **parameters: Any) -> Any:
        """A call's result as JSON. Parameters that are None are left out.

        The typed methods refuse a whole result if one part is odd, and building their objects
        costs more than the call. The public `do_api_request` warns about every method they cover.
        """
        read_timeout = _TIMEOUT_SECONDS + parameters.get("timeout", 0)
        return await self._post(method, parameters, read_timeout=read_timeout)
