"""Submodules that exist for the sake of other libraries.

This folder is on the search path of the package itself, so `jit` here is imported as `rushlight.jit`.
"""
