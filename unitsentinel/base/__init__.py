"""Plumbing that both packages use: errors, budgets, files, strict JSON and spans."""
