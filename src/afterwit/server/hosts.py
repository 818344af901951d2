"""Telling local callers from web pages. A site can point its own name at 127.0.0.1, but cannot hide that name."""

from collections.abc import Collection
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers


def is_loopback(name: str) -> bool:
    try:
        return ip_address(name).is_loopback
    except ValueError:
        return name.lower() == "localhost" or name.lower().endswith(".localhost")


def foreign_header(headers: Headers, allowed: Collection[str]) -> str | None:
    """Which of Host and Origin, if either, names neither this machine nor an allowed host."""
    for header, prefix in (("Host", "//"), ("Origin", "")):
        for name in (host_name(prefix + value) for value in headers.getlist(header)):
            if not (is_loopback(name) or name in allowed):
                return header
    return None


def host_name(url: str) -> str:
    try:
        return (urlsplit(url).hostname or "").rstrip(".")
    except ValueError:
        return ""
