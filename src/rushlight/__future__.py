"""Switches for how `Module.to` and its kin, and `load_state_dict`, change parameters. Both are off at first."""

from rushlight._base.settings import settings


def set_overwrite_module_params_on_conversion(value: bool) -> None:
    """Have conversions give a module new parameters, and leave the old objects as they are."""
    settings.overwrites_parameters = value


def get_overwrite_module_params_on_conversion() -> bool:
    """Return whether conversions make new parameters."""
    return settings.overwrites_parameters


def set_swap_module_params_on_conversion(value: bool) -> None:
    """Have conversions and `load_state_dict` change parameters with `utils.swap_tensors`. It overrides overwriting."""
    settings.swaps_parameters = value


def get_swap_module_params_on_conversion() -> bool:
    """Return whether conversions and `load_state_dict` swap parameters."""
    return settings.swaps_parameters
