"""Switches, hints and markers that change nothing. The table in `compat.absent` gives each its public path."""
