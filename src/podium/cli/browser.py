"""Opens a page for the person at the terminal."""

import os
import sys
import webbrowser


def open_in_browser(url: str) -> None:
    """Not from a script, and not where a text browser would take over the terminal."""
    has_screen = sys.platform in ("darwin", "win32") or any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY"))
    )
    if os.environ.get("BROWSER") or (has_screen and sys.stdout.isatty()):
        webbrowser.open(url)
