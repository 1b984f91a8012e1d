"""The part of the hook program that starts the transcript feed.

`connect` pastes it into the program, so it uses the standard library of Python 3.8 alone.
"""

import os
import sys


def start_feed(program: str, lock: int, gateway: str) -> None:
    """The feed keeps `lock` as its standard input."""
    if os.fork():
        return
    try:
        os.setsid()
        os.chdir("/")
        nowhere = os.open(os.devnull, os.O_WRONLY)
        for standard, replacement in enumerate((lock, nowhere, nowhere)):
            os.dup2(replacement, standard)  # the harness waits until our output is closed
        os.closerange(3, 1024)
        trust = {name: value for name, value in os.environ.items() if name.startswith("SSL_CERT_")}
        os.execve(sys.executable, [sys.executable, "-I", "-S", program, gateway], trust)
    finally:
        os._exit(1)
