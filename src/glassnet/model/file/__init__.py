"""The model file: one JSON object. Reading it runs no code. docs/model-file.md has the format.

`records` declares what the current version stores, `migrations` brings older versions up to it,
`conversion` leads to and from the classes in memory, and `consistency` checks what was read.
"""

from glassnet.model.file.document import read, write

__all__ = ["read", "write"]
