"""Read files into data frames: text and workbooks however they are laid out, and arrays."""

from glassnet.tables.table import read_table

__all__ = ["read_table"]
