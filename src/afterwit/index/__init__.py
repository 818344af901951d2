"""Per-bank search. The database is the truth; an index is a cache that catches up before each query."""
