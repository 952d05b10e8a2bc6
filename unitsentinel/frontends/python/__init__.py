"""Python source as drafts. It is read, and never run or imported.

`scopes` says what a name means before any function runs. `frames` holds what changes while one is
followed, and `expressions` and `statements` follow it. `checker` joins them.
"""
