"""Exit promptly on Ctrl-C (SIGINT).

Python raises KeyboardInterrupt only between its own instructions, so a long call into the compiler
or a parser holds it back, and a callback from one can swallow it.
"""

import os
import signal
import socket
import threading
import time
from typing import NoReturn

_TIME_TO_CLEAN_UP = 0.5  # seconds
_SHOW_CURSOR = "\x1b[?25h"


def exit_soon_after_ctrl_c(status: int) -> None:
    """Start a watchdog thread, which exits if the main thread has not done so in time."""
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.detach(), warn_on_full_buffer=False)

    def watchdog() -> None:
        while receiver.recv(1) != bytes([signal.SIGINT]):
            pass
        time.sleep(_TIME_TO_CLEAN_UP)
        exit_now(status)

    threading.Thread(target=watchdog, daemon=True).start()


def exit_now(status: int) -> NoReturn:
    """Exit without waiting for worker threads."""
    try:
        if os.isatty(2):
            os.write(2, f"{_SHOW_CURSOR}\n".encode())
        os.write(2, b"interrupted\n")
    finally:
        os._exit(status)
