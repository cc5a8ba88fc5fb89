"""Reads the parts of a message."""
