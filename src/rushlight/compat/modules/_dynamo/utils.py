"""Questions about the compiler."""


def is_compile_supported(device_type: str) -> bool:
    return False
