"""Downloading weights, with the cache that PyTorch uses, so that files fetched by either serve both."""

from __future__ import annotations

import contextlib
import os
import re
import sys
from typing import Any
from urllib.parse import urlparse

import rushlight as rl
from rushlight._base.absent import absent

HASH_REGEX = re.compile(r"-([a-f0-9]+)\.")

load, list, help = absent("hub", "load list help", "it would run code from a repository. Install that package instead")
_chosen_directory: str | None = None


class _NoProgress(contextlib.nullcontext):
    def __init__(self, iterable: Any = None, **options: Any) -> None:
        super().__init__(self)
        self.iterable, self.n, self.total = iterable, 0, options.get("total")

    def __iter__(self) -> Any:
        return iter(self.iterable)

    def update(self, n: int = 1) -> None:
        self.n += n

    def close(self) -> None:
        pass


def tqdm(*args: Any, **options: Any) -> Any:
    """Return a progress bar if the tqdm package is installed, and otherwise a silent stand-in."""
    try:
        from tqdm import tqdm as bar
    except ImportError:
        bar = _NoProgress
    return bar(*args, **options)


def _get_torch_home() -> str:
    cache = os.environ.get("XDG_CACHE_HOME", os.path.join("~", ".cache"))
    return os.path.expanduser(os.environ.get("TORCH_HOME", os.path.join(cache, "torch")))


def get_dir() -> str:
    """Return the cache's folder: the one set, or `hub` in `$TORCH_HOME`, or `~/.cache/torch/hub`."""
    return _chosen_directory or os.path.join(_get_torch_home(), "hub")


def set_dir(d: str | os.PathLike[str]) -> None:
    """Set the cache's folder."""
    global _chosen_directory
    _chosen_directory = os.path.expanduser(d)


def download_url_to_file(
    url: str, dst: str | os.PathLike[str], hash_prefix: str | None = None, progress: bool = True
) -> None:
    """Fetch `url`. The file `dst` appears only once it is whole and its SHA-256 begins with `hash_prefix`."""
    import hashlib
    from urllib.request import Request, urlopen

    target = os.path.expanduser(dst)
    partial, digest = f"{target}.{os.urandom(6).hex()}.partial", hashlib.sha256()
    try:
        with (
            urlopen(Request(url, headers={"User-Agent": "rushlight"}), timeout=60) as response,
            open(partial, "xb") as file,
        ):
            promised = int(response.headers.get("Content-Length", 0)) or None
            with tqdm(total=promised, disable=not progress, unit="B", unit_scale=True) as bar:
                while block := response.read(1 << 17):
                    digest.update(block)
                    bar.update(file.write(block))
            if promised not in (None, file.tell()):
                raise RuntimeError(
                    f"download_url_to_file: {url} ended after {file.tell()} of {promised} bytes. Try again."
                )
        if hash_prefix is not None and not digest.hexdigest().startswith(hash_prefix):
            raise RuntimeError(
                f"download_url_to_file: invalid hash value: expected {hash_prefix}, got {digest.hexdigest()}."
            )
        os.replace(partial, target)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.remove(partial)


def load_state_dict_from_url(
    url: str,
    model_dir: str | None = None,
    map_location: Any = None,
    progress: bool = True,
    check_hash: bool = False,
    file_name: str | None = None,
    weights_only: bool = True,
) -> Any:
    """Load a checkpoint from the cache, after downloading it if it is not there.

    With `check_hash`, a file named `name-<hex>.ext` must have a SHA-256 that begins with those digits.
    """
    folder = model_dir or os.path.join(get_dir(), "checkpoints")
    name = file_name or os.path.basename(urlparse(url).path)
    path = os.path.join(folder, name)
    if not os.path.exists(path):
        os.makedirs(folder, exist_ok=True)
        print(f'Downloading: "{url}" to {path}', file=sys.stderr)
        named_hash = HASH_REGEX.search(name) if check_hash else None
        download_url_to_file(url, path, named_hash[1] if named_hash else None, progress)
    return rl.load(path, map_location=map_location, weights_only=weights_only)
