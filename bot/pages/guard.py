"""Which network addresses may be dialled. Anyone in a chat chooses what the bot fetches."""

import re
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

from ada_url import URL

Networks = Sequence[IPv4Network | IPv6Network]

WEB_PORTS = (80, 443)

_LOCAL_NAME = re.compile(
    r"^[^.]*$|\.(?:localhost|local|localdomain|internal|intranet|lan|home|corp|arpa)$"
)
_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = IPv6Network("2000::/3")
# Not public, although `is_global` passes them in some or all versions of Python.
_SPECIAL: Networks = (
    IPv4Network("168.63.129.16/32"),  # Azure's service address, inside every machine there
    IPv4Network("192.0.0.0/24"),  # protocol assignments
    IPv4Network("192.88.99.0/24"),  # 6to4 relays
    IPv4Network("224.0.0.0/4"),  # multicast
    IPv6Network("2001::/23"),  # protocol assignments, Teredo among them
    IPv6Network("2002::/16"),  # 6to4
    IPv6Network("3fff::/20"),  # documentation
)


def may_dial(address: str, port: int, allow: Networks) -> bool:
    """The last word, asked for every socket with the address that it is about to connect to."""
    ip = ip_address(address)
    if isinstance(ip, IPv6Address) and ip.ipv4_mapped:
        ip = ip.ipv4_mapped
    return any(ip in network for network in allow) or (port in WEB_PORTS and _is_public(ip))


def may_request(url: str, allow: Networks, *, proxied: bool) -> bool:
    """What can be told without resolving the name. Behind a proxy this is the only check."""
    parts = URL(url)
    host = parts.hostname.strip("[]").rstrip(".")
    port = int(parts.port or (443 if parts.protocol == "https:" else 80))
    try:
        return may_dial(host, port, allow)
    except ValueError:  # a name
        if allow and not proxied:
            return True  # it may resolve into an allowed network
        return port in WEB_PORTS and not _LOCAL_NAME.search(host)


def _is_public(ip: IPv4Address | IPv6Address) -> bool:
    if ip in _NAT64:  # how a machine with only IPv6 reaches the rest
        return _is_public(IPv4Address(ip.packed[-4:]))
    if ip.version == 6 and ip not in _GLOBAL_UNICAST:
        return False
    return ip.is_global and not any(ip in network for network in _SPECIAL)
