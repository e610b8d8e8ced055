"""Making checkpoints in memory, and altering them."""

import io
import zipfile

import rushlight as rl


def saved(value, zipped=True, **options):
    buffer = io.BytesIO()
    rl.save(value, buffer, _use_new_zipfile_serialization=zipped, **options)
    return buffer.getvalue()


def loaded(data, **options):
    return rl.load(io.BytesIO(data), **options)


def repacked(data, change, compression=zipfile.ZIP_STORED):
    """The archive with `change(records)` applied, and right checksums."""
    with zipfile.ZipFile(io.BytesIO(data)) as source:
        records = {name.partition("/")[2]: source.read(name) for name in source.namelist()}
    change(records)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", compression) as archive:
        for name, record in records.items():
            archive.writestr(f"x/{name}", record)
    return buffer.getvalue()


class Reduces:
    def __init__(self, *recipe):
        self.recipe = recipe

    def __reduce__(self):
        return self.recipe
