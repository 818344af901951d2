"""Extract: have a language model turn passages into facts, and keep only those that their source supports."""
