"""The levels that intercept primitives: reverse mode, forward mode and batching."""
