"""Multi-word phrases."""
