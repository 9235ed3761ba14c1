"""One self-contained page on a fit. It reads the model and its rows, and trains nothing."""

from glassnet.report.page import Provenance, command_line, write_report

__all__ = ["Provenance", "command_line", "write_report"]
