"""Quadratic assignment, and shelf layouts built on it."""
