"""Nearest neighbor search."""
