"""Exit promptly on Ctrl-C (SIGINT) or SIGTERM, and leave no half-written file behind.

Python raises KeyboardInterrupt only between its own instructions, so a long call into the compiler
or a parser holds it back, and a callback from one can swallow it.
"""

import os
import signal
import socket
import threading
import time
from typing import NoReturn

from glassnet.files import remove_drafts

_TIME_TO_CLEAN_UP = 0.5  # seconds
_SHOW_CURSOR = "\x1b[?25h"


def exit_soon_after_signal() -> None:
    """Start a watchdog thread, which exits if the main thread has not done so in time."""
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.detach(), warn_on_full_buffer=False)
    signal.signal(signal.SIGTERM, lambda *_: exit_now(signal.SIGTERM))

    def watchdog() -> None:
        while (number := receiver.recv(1)[0]) not in (signal.SIGINT, signal.SIGTERM):
            pass
        time.sleep(_TIME_TO_CLEAN_UP)
        exit_now(number)

    threading.Thread(target=watchdog, daemon=True).start()


def exit_now(signal_number: int = signal.SIGINT) -> NoReturn:
    """Exit with the status that a shell gives that signal, without waiting for worker threads."""
    try:
        remove_drafts()
        if os.isatty(2):
            os.write(2, f"{_SHOW_CURSOR}\n".encode())
        os.write(2, b"interrupted\n")
    finally:
        os._exit(128 + signal_number)
