"""Text, token lists and id arrays, encoded once for every model."""
