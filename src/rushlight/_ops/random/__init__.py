"""Random numbers, and the densities of their laws."""
