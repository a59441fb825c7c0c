"""Runs the command in its arguments, and kills it when a byte comes in or its input closes.

The system closes that input however Podium ends. This is run as a script, with the standard
library alone.
"""

import ctypes
import os
import signal
import subprocess
import sys
import threading

_PR_SET_PDEATHSIG = 1


def _die_with_keeper() -> None:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def main() -> None:
    tie = _die_with_keeper if sys.platform == "linux" else None
    try:
        server = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL, preexec_fn=tie)
    except OSError as error:
        sys.exit(f"error: {error}")

    def kill_when_told() -> None:
        os.read(0, 1)
        server.kill()

    signal.signal(signal.SIGTERM, lambda *_: server.kill())
    threading.Thread(target=kill_when_told, daemon=True).start()
    status = server.wait()
    # As a shell reports a signal.
    os._exit(128 - status if status < 0 else status)


if __name__ == "__main__":
    main()
