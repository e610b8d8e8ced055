"""Downloading weights and repositories, into PyTorch's cache, so that files fetched by either serve both."""

from __future__ import annotations

import builtins
import contextlib
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

import rushlight as rl

HASH_REGEX = re.compile(r"-([a-f0-9]+)\.")

_GITHUB = "https://github.com"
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


def load(
    repo_or_dir: str,
    model: str,
    *args: Any,
    source: str = "github",
    trust_repo: bool | str | None = "check",
    force_reload: bool = False,
    verbose: bool = True,
    skip_validation: bool = False,
    **kwargs: Any,
) -> Any:
    """Call the function `model` of a repository's `hubconf.py`, which runs that repository's code.

    Args:
        repo_or_dir: "owner/name" or "owner/name:ref" on GitHub; or, with `source="local"`, a folder.
        trust_repo: True trusts the repository from now on, False asks, and "check" asks unless it is trusted already.
        force_reload: Download it again although it is in the cache.
        skip_validation: Accept a ref that is not its own branch or tag, such as a commit, which may be a fork's.
    """
    if source.lower() not in ("github", "local"):
        raise ValueError(f'hub.load: Unknown source: "{source}". Choose "github" or "local".')
    is_local = source.lower() == "local"
    folder = repo_or_dir if is_local else _repository(repo_or_dir, force_reload, skip_validation, trust_repo, verbose)
    with _entry_points(folder) as entries:
        return _entry(entries, model)(*args, **kwargs)


def list(
    github: str,
    force_reload: bool = False,
    skip_validation: bool = False,
    trust_repo: bool | str | None = "check",
    verbose: bool = True,
) -> builtins.list[str]:
    """Return the names that `load` takes for a repository."""
    with _entry_points(_repository(github, force_reload, skip_validation, trust_repo, verbose)) as entries:
        return sorted(name for name in entries if name[0] != "_")


def help(
    github: str,
    model: str,
    force_reload: bool = False,
    skip_validation: bool = False,
    trust_repo: bool | str | None = "check",
) -> str | None:
    """Return the docstring of one of a repository's models."""
    with _entry_points(_repository(github, force_reload, skip_validation, trust_repo, True)) as entries:
        return _entry(entries, model).__doc__


def _entry(entries: dict[str, Any], name: str) -> Any:
    if name not in entries:
        raise RuntimeError(f"hub: Cannot find callable {name} in hubconf. It has {sorted(entries)}.")
    return entries[name]


@contextlib.contextmanager
def _entry_points(folder: str | os.PathLike[str]) -> Iterator[dict[str, Any]]:
    """The repository's own modules can be imported inside the block."""
    from importlib.util import find_spec, module_from_spec, spec_from_file_location

    sys.path.insert(0, folder := os.path.abspath(folder))
    try:
        spec: Any = spec_from_file_location("hubconf", os.path.join(folder, "hubconf.py"))
        spec.loader.exec_module(module := module_from_spec(spec))
        if missing := [name for name in getattr(module, "dependencies", ()) if find_spec(name) is None]:
            raise RuntimeError(f"hub: Missing dependencies: {', '.join(missing)}. Install them first.")
        yield {name: value for name, value in vars(module).items() if callable(value)}
    finally:
        sys.path.remove(folder)


def _repository(github: str, reload: bool, any_ref: bool, trust: bool | str | None, verbose: bool) -> str:
    import shutil
    import tempfile
    from urllib.error import HTTPError

    if not (parts := re.fullmatch(r"([\w.-]+)/([\w.-]+)(?::([\w./+-]+))?", github)) or ".." in github:
        raise ValueError(f'hub: {github!r} is not "owner/name" or "owner/name:ref". For a folder, pass source="local".')
    owner, name, ref = parts.groups()
    refs = [ref] if ref else ["main", "master"]
    folders = {each: os.path.join(get_dir(), f"{owner}_{name}_{each.replace('/', '_')}") for each in refs}
    cached = next(filter(os.path.isdir, folders.values()), None)
    _ensure_trusted(owner, name, trust, cached is not None)
    if cached and not reload:
        if verbose:
            print(f"Using cache found in {cached}", file=sys.stderr)
        return cached
    for each, folder in folders.items():
        # Only the repository's own branches and tags are served under `refs`.
        for path in [each] if any_ref else [f"refs/heads/{each}", f"refs/tags/{each}"]:
            with tempfile.TemporaryDirectory(dir=get_dir()) as scratch:
                try:
                    download_url_to_file(
                        f"{_GITHUB}/{owner}/{name}/archive/{path}.zip", f"{scratch}/a.zip", None, False
                    )
                except HTTPError as error:
                    if error.code == 404:
                        continue
                    raise
                shutil.unpack_archive(f"{scratch}/a.zip", f"{scratch}/files")
                (top,) = os.listdir(f"{scratch}/files")
                shutil.rmtree(folder, ignore_errors=True)
                os.replace(os.path.join(scratch, "files", top), folder)
                return folder
    raise ValueError(
        f"hub: Cannot find the branch or tag {' or '.join(refs)} in {_GITHUB}/{owner}/{name}. "
        "For a commit, pass skip_validation=True."
    )


def _ensure_trusted(owner: str, name: str, trust: bool | str | None, is_cached: bool) -> None:
    os.makedirs(get_dir(), exist_ok=True)
    record, entry = Path(get_dir(), "trusted_list"), f"{owner}_{name}"
    listed = record.exists() and entry in record.read_text().split()
    if trust in ("check", None) and (listed or is_cached or owner in ("pytorch", "facebookresearch")):
        return
    if trust is not True:
        try:
            answer = input(f"hub will download and run the code of {owner}/{name}. Do you trust it? (y/N) ")
        except EOFError:
            answer = ""
        if answer.strip().lower() not in ("y", "yes"):
            raise RuntimeError(f"hub: Untrusted repository {owner}/{name}. To run its code, pass trust_repo=True.")
    if not listed:
        with record.open("a") as file:
            print(entry, file=file)
