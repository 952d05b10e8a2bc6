"""Checking the solver, and certificates that let others check it again."""
