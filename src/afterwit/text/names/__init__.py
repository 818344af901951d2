"""Names of people, organisations, places and things, found by rules and word lists."""

from afterwit.text.names.find import candidate_keys, find_names
from afterwit.text.names.name import Name, name_key, short_key

__all__ = ["Name", "candidate_keys", "find_names", "name_key", "short_key"]
