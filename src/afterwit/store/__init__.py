"""SQL, for SQLite and PostgreSQL alike. Each module holds the queries of one concept."""
