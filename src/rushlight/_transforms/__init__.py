"""The levels that intercept primitives: reverse mode, forward mode, batching and tracing."""
