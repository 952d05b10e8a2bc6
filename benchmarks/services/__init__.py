"""Feature code for training and for serving, as five teams might write it. It is model-written.

Each module has `training`, `serving`, `RENAMES`, and `samples`, which gives the argument of the
first and the matching arguments of the second.
"""
