"""Reflect: answer a question from what a bank remembers."""
