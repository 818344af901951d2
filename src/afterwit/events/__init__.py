"""Telling others what happened, by webhook."""
