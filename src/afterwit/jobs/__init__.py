"""Leased background work. Any live engine runs it, and a job whose worker died is taken up by another."""
