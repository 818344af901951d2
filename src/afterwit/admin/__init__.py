"""Looking after a whole store: checks, backups, stuck work and a change of embedder."""
