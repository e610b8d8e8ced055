"""The record that reverse-mode differentiation keeps: nodes, the engine that runs them, and view history."""
