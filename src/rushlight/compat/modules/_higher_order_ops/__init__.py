"""Loops that are written as functions for the compiler's sake. They run eagerly."""
