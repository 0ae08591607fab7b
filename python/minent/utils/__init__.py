"""Utilities for all other layers: validation, keys, files, threads and progress bars."""
