"""Verified repairs: another unit for one annotation, or one conversion."""
