"""Vectors by key, and the questions that they answer."""
