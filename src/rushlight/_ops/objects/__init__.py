"""A tensor as a Python object, and ops on lists of tensors."""
