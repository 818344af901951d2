"""Search inside PostgreSQL, for a bank too large to hold in memory.

The bank gets a table of its own, with an HNSW index over its vectors and GIN indexes over its terms and labels. Like a
resident index, the table is a cache that follows the change log. It only proposes candidates: those are read into a
small resident index, where the same code filters and ranks them as for any other bank.
"""
