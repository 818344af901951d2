"""A stable fingerprint of some strings."""

import hashlib
import json


def digest(*parts: object) -> int:
    """A signed 64-bit number, which both databases store as it is. Digests are stored: never change this."""
    return int.from_bytes(hashlib.blake2b(json.dumps(parts).encode(), digest_size=8).digest(), signed=True)
