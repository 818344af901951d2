"""Split a document into passages, the unit of recall. docs/formats.md describes what is read."""

from afterwit.text.passages.passage import Passage, Role
from afterwit.text.passages.split import split_passages

__all__ = ["Passage", "Role", "split_passages"]
