"""glassnet playground"""

import sys
import webbrowser
from threading import Thread

from glassnet import vocabulary
from glassnet.cli.flags import GUESSED, File, ReadingFlags
from glassnet.cli.terminal import show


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

    from glassnet.cli.data import read
    from glassnet.playground import server
    from glassnet.playground.table import OwnTable

    with server.listen(port) as listener:
        table = None if data is None else OwnTable(read(data, reading), reading.missing)
        address = f"http://{server.HOST}:{listener.getsockname()[1]}/"
        show(f"The playground is at {address} until you press Ctrl-C.")
        sys.stdout.flush()
        if browser:  # some browsers do not return until they are closed
            Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.serve(listener, table)
