"""Joining a document's parts into chunks."""

import hashlib

from afterwit.domain.document import Document
from afterwit.domain.time import now
from afterwit.retain.draft import Part, Piece


def extend(document: Document, pieces: list[Piece], part: Part) -> None:
    """Add a part after `pieces`, which end the document so far. Only the last of them changes."""
    first, *rest = part.pieces
    length_before = len(pieces[-1].text) if pieces else 0
    tail = len(pieces) - 1 if pieces else 0
    if not pieces:
        document.is_array = part.is_array
        pieces.append(first)
    else:
        document.is_array = _join(pieces[-1], first, both_arrays=document.is_array and part.is_array)
        _add(pieces, first, part.chunk_size)
    pieces += rest
    document.text_length += sum(len(piece.text) for piece in pieces[tail:]) - length_before
    _describe(document, part)


def _join(last: Piece, first: Piece, *, both_arrays: bool) -> bool:
    """Two JSON arrays become one; anything else is joined by a newline. Returns whether the result is an array."""
    if both_arrays and last.text.rstrip().endswith("]") and first.text.lstrip().startswith("["):
        last.text = last.text.rstrip()[:-1]
        first.text = first.text.replace("[", ",", 1)
        return True
    first.text = "\n" + first.text
    first.shift(1)
    return False


def _add(pieces: list[Piece], piece: Piece, chunk_size: int) -> None:
    last = pieces[-1]
    if set(last.tags) != set(piece.tags) or len(last.text) + len(piece.text) > chunk_size:
        pieces.append(piece)
        return
    piece.shift(len(last.text))
    last.text += piece.text
    last.passages += piece.passages


def _describe(document: Document, part: Part) -> None:
    item = part.item
    # For one part this is the SHA-256 of the text. Chaining lets an append leave the earlier text unread.
    document.content_hash = hashlib.sha256((document.content_hash + item.content).encode()).hexdigest()
    document.tags = tuple(dict.fromkeys(document.tags + item.tags))
    document.metadata = document.metadata | item.metadata
    document.observation_scopes = item.observation_scopes or document.observation_scopes
    event_date = item.timestamp and item.timestamp.isoformat()
    given = {"context": item.context, "event_date": event_date, "metadata": item.metadata, "strategy": item.strategy}
    document.retain_params = {name: value for name, value in given.items() if value}
    document.updated_at = now()
