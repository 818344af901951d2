"""Keeping webhooks from reaching the server's own network."""

import ipaddress
import socket
from collections.abc import Sequence

import httpx

from afterwit.domain.errors import InvalidInput, Unavailable

Address = ipaddress.IPv4Address | ipaddress.IPv6Address
# These carry an IPv4 address in their last 32 bits, which a gateway would then connect to.
_WRAPPING_IPV4 = [ipaddress.ip_network(each) for each in ("::/96", "::ffff:0:0/96", "64:ff9b::/96")]


def resolve(host: str) -> list[str]:
    return [str(entry[4][0]) for entry in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


def parsed(url: str, allowed: Sequence[str]) -> httpx.URL:
    """Refuses what can be told without asking DNS, whose answer may differ by the time of a delivery anyway."""
    try:
        target = httpx.URL(url)
        host = target.host.rstrip(".")
    except (httpx.InvalidURL, UnicodeError):
        raise InvalidInput("the webhook's URL is malformed") from None
    if (
        target.scheme not in ("http", "https")
        or not target.host
        or target.userinfo
        or not 0 < (target.port or 1) < 65536
    ):
        raise InvalidInput("a webhook's URL starts with http:// or https://, names a host and holds no password")
    literal = "127.0.0.1" if host == "localhost" or host.endswith(".localhost") else host
    if _as_address(literal):
        _check(host, literal, allowed)
    return target


def addresses_of(target: httpx.URL, allowed: Sequence[str]) -> list[str]:
    """Every address must pass. The caller connects to one of these, and does not look the name up again."""
    try:
        addresses = [target.host] if _as_address(target.host) else resolve(target.raw_host.decode())
    except (OSError, UnicodeError):
        raise Unavailable(f"the host {target.host!r} was not found") from None
    for address in addresses:
        _check(target.host.rstrip("."), address, allowed)
    return addresses


def _check(host: str, text: str, allowed: Sequence[str]) -> None:
    address = _as_address(text)
    if address and address.is_global and not address.is_multicast:
        return
    if not any(entry.lower() == host or (address and _holds(entry, address)) for entry in allowed):
        raise InvalidInput(f"{host!r} is a private address; to allow it, add it to AFTERWIT_WEBHOOK_ALLOWED_HOSTS")


def _as_address(text: str) -> Address | None:
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return None
    if isinstance(address, ipaddress.IPv6Address) and not address.is_loopback:
        if any(address in network for network in _WRAPPING_IPV4):
            return ipaddress.IPv4Address(int(address) & 0xFFFFFFFF)
        return address.sixtofour or address
    return address


def _holds(entry: str, address: Address) -> bool:
    try:
        return address in ipaddress.ip_network(entry, strict=False)
    except ValueError:
        return False
