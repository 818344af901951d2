"""Forget: remove something from a bank's memories, its source text and all that was derived from them."""
