"""Retain: commit the caller's own words and make them recallable."""
