"""Arrays in, arrays out: one package for each device. `_core/backends.py` says what each must offer."""
