"""Warnings about computations that verify, but look like mistakes."""
