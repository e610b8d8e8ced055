"""Reading and writing elements that an index or a mask chooses."""
