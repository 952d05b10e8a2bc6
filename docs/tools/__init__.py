"""Keeps the manual's transcripts, tables and pictures true to real runs."""
