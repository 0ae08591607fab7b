"""t-SNE and SNE, with one module for each stage."""
