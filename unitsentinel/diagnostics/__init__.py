"""Codes and templates of findings."""
