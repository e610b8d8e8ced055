"""Vocabulary: dtypes, devices, formats, errors, thread state and settings. Nothing here knows of tensors."""
