"""Readers and writers of archives, vector files and tables."""
