"""The parts of a trainable model, and the epoch loop."""
