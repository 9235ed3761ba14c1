"""glassnet playground"""

import sys
import webbrowser
from dataclasses import asdict
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING

from glassnet import vocabulary
from glassnet.cli.flags import GUESSED, File, ReadingFlags
from glassnet.cli.terminal import note, show

if TYPE_CHECKING:
    from glassnet.playground.table import UserTable


def playground(
    data: File | None = None,
    /,
    *,
    port: int = 8642,
    browser: bool = True,
    reading: ReadingFlags = GUESSED,
) -> None:
    """Open a page on which to build a network, and watch it learn.

    Args:
        data: A text table or a workbook to open with.
        port: Where to listen, on this machine only (default 8642; 0 takes any free port).
        browser: Whether to open the page in a browser.
    """
    port = vocabulary.whole_number("--port", port, 0, 65_535)

    from glassnet.playground import server

    with server.listen(port) as listener:
        table = None if data is None else _table(data, reading)
        address = f"http://{server.HOST}:{listener.getsockname()[1]}/"
        show(f"The playground is at {address} until you press Ctrl-C.")
        sys.stdout.flush()
        if browser:  # some browsers do not return until they are closed
            Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.serve(listener, table)


def _table(path: str, reading: ReadingFlags) -> "UserTable":
    """The page can read the file again with other options, so a pipe's bytes are kept."""
    from glassnet.playground.table import UserTable
    from glassnet.playground.table_file import TableFile
    from glassnet.tables.opening import read_bytes
    from glassnet.tables.options import Options

    options = asdict(reading)
    missing = options.pop("missing")
    name = "standard input" if path == "-" else Path(path).name
    content = read_bytes(path)[0] if path == "-" or Path(path).is_fifo() else path
    table = UserTable(TableFile(name, content, Options(**options), missing))
    note(*table.notes)
    return table
