"""MCP. Only `routes` is imported at start-up: the SDK is slow to load, and many servers never need it."""
