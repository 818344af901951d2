"""Recall: retrieve four ways, fuse, score in context, rerank the top few, then fill the token budget."""
