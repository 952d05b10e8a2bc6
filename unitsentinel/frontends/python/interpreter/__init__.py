"""Walks the syntax tree of one function or module, and fills a draft with its operations."""
