"""A model as a file to download."""

from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from glassnet.exporters import export
from glassnet.model import Model


def model_file(model: Model, suffix: str) -> dict[str, object]:
    """The name and bytes of the model file or of an export. C's two files come in one archive."""
    with TemporaryDirectory() as folder:
        path = Path(folder, f"model.{suffix}")
        if suffix == "json":
            model.save(path)
        else:
            export(model, path)
        if suffix == "c":
            with ZipFile(path := path.with_suffix(".zip"), "w") as archive:
                for name in ("model.c", "model.h"):
                    archive.write(path.with_name(name), name)
        return {"name": path.name, "content": path.read_bytes()}
