"""Arrays in, arrays out: memory layout and the devices' array libraries. Nothing here knows of tensors."""
