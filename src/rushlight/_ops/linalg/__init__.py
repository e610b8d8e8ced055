"""Linear algebra, one factorization to a file. Every op takes a batch of matrices in the last two dimensions."""
