"""The model file: one JSON object. Reading it runs no code. docs/model-file.md has the format."""

from glassnet.model.file.document import read, write

__all__ = ["read", "write"]
