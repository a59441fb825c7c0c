"""Models that are files on this machine."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

_PATH = re.compile(r"[.~/\\]|[A-Za-z]:[/\\]")
_LARGEST_HASHED_BYTES = 64 << 20


def is_path(name: str) -> bool:
    return _PATH.match(name) is not None


def fingerprint(paths: Iterable[Path]) -> str:
    """Large files count by size and time of change, since hashing them could take minutes."""
    digest = hashlib.sha256()
    for path in paths:
        status = path.stat()
        small = status.st_size <= _LARGEST_HASHED_BYTES
        digest.update(f"{path.name!a} {status.st_size} ".encode())
        digest.update(path.read_bytes() if small else str(status.st_mtime_ns).encode())
    return digest.hexdigest()[:40]
