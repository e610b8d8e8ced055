"""Products of matrices, and contractions."""
