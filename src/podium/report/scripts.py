"""What reports and replays share in putting a script into a page."""

import base64
import hashlib
from importlib import resources


def shared_scripts(*names: str) -> str:
    folder = resources.files("podium.report") / "templates"
    return "\n".join((folder / name).read_text(encoding="utf-8") for name in names)


def policy_hash(source: str) -> str:
    """A page's policy lets the script or style with this hash run, and no other."""
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
