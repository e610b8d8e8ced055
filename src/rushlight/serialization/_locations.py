"""The device tag that a file keeps for each storage, and `map_location`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rushlight._base.devices import Device
from rushlight._base.dtypes import uint8
from rushlight._core.kinds import kind_of
from rushlight._core.storages import StorageBase

MAP_LOCATION = Callable[[StorageBase, str], Any] | Device | str | dict[str, str] | None
_BUILT_IN_PRIORITY = 10
_packages: list[tuple[int, Callable[[Any], str | None], Callable[[Any, str], Any]]] = []


def register_package(
    priority: int, tagger: Callable[[Any], str | None], deserializer: Callable[[Any, str], Any]
) -> None:
    """Offer each storage to `tagger(storage)` on saving, and to `deserializer(storage, tag)` on loading.

    Lower priorities are asked first, and either function may decline with None. The CPU's own has priority 10.
    """
    _packages.append((priority, tagger, deserializer))
    _packages.sort(key=lambda package: package[0])


def location_tag(storage: StorageBase) -> str:
    """Return the tag, such as "cpu", to save with `storage`."""
    return next(filter(None, (tagger(storage) for _, tagger, _ in _packages)))


def default_restore_location(storage: StorageBase, location: str) -> Any:
    """Return `storage` on the device that the tag `location` names."""
    for _, _, deserializer in _packages:
        if (restored := deserializer(storage, location)) is not None:
            return restored
    raise RuntimeError(f"load: a tensor belongs on {location!r}, which is not available here. Pass map_location='cpu'.")


def _move_if_available(storage: StorageBase, location: str) -> StorageBase | None:
    try:
        device = kind_of(uint8, Device(location)).device
    except (AssertionError, RuntimeError):
        return None
    return storage.to(device=device)


register_package(_BUILT_IN_PRIORITY, lambda storage: str(storage.device), _move_if_available)


def restore(storage: StorageBase, tag: str, map_location: Any) -> StorageBase:
    if callable(map_location):
        if (restored := map_location(storage, tag)) is not None:
            return restored
    elif isinstance(map_location, dict):
        tag = str(map_location.get(tag, tag))
    elif map_location is not None:
        tag = str(map_location)
    return default_restore_location(storage, tag)
