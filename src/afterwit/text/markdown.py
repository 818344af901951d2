"""Putting users' text into Markdown without it becoming markup."""

import re

# Enough to stop links, images, HTML, code and emphasis, while leaving snake_case and ordinary punctuation readable.
_MARKUP = re.compile(r"[\\`*<]|\](?=[(\[])|(?<![^\W_])_|_(?![^\W_])")


def as_text(text: str) -> str:
    """For use inside a line, after something else has begun it."""
    escaped = _MARKUP.sub(lambda match: "]\\" if match[0] == "]" else "\\" + match[0], text)
    return " ".join(escaped.split())
