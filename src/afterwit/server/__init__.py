"""The HTTP doors. This module imports nothing, so that clients can use `wire` without loading the server."""
