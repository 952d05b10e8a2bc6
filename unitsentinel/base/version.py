"""The release number, which certificates record."""

__version__ = "0.1.0"
