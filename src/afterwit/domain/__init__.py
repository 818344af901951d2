"""The vocabulary: banks, documents, memories, filters, settings and errors."""
