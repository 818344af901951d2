"""Memory for an agent that you already have. Import `ag2`, `llamaindex` or `wrappers` from here."""

from afterwit.integrations._options import configure, get_config, reset_config

__all__ = ["configure", "get_config", "reset_config"]
