"""Imported by libraries with compiled operators, for its effects in PyTorch. It has none here."""
