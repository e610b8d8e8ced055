"""Classes that pickled models name by these paths."""
