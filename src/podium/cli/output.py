"""What a command puts out besides tables: JSON, and a page in a browser."""

import json
import os
import sys
import threading
import webbrowser


def print_json(value: object) -> None:
    """One object, in ASCII, so that it is the same in every locale."""
    print(json.dumps(value, indent=2, allow_nan=False), flush=True)


def open_while_serving(url: str) -> None:
    """Some browsers keep their caller waiting until they are closed."""
    threading.Thread(target=open_in_browser, args=[url], daemon=True).start()


def open_in_browser(url: str) -> None:
    """Not from a script, and not where a text browser would take over the terminal."""
    has_screen = sys.platform in ("darwin", "win32") or any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY"))
    )
    if os.environ.get("BROWSER") or (has_screen and sys.stdout.isatty()):
        webbrowser.open(url)
