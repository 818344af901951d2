"""Pure functions over text: passages, dates, names, terms and tokens."""
