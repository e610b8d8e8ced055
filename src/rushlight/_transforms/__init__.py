"""The levels that intercept primitives (reverse mode, forward mode, batching), and the transforms that run them."""
