"""Blocks of bytes: strides over them, mapped files and shared memory."""
