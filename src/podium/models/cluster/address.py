"""A scheduler's address."""

import re

_ADDRESS = re.compile(r"(?:(tcp|tls)://)?([\w.-]+|\[[0-9A-Fa-f:.]+\]):([0-9]{1,5})/?")


def parse_address(text: str) -> str:
    """Strictly, because Dask starts a cluster of its own if it is given none."""
    match = _ADDRESS.fullmatch(text.strip())
    if not match or not 0 < int(match[3]) < 2**16:
        raise ValueError("should be a Dask scheduler's address, such as tcp://10.0.0.1:8786")
    return f"{match[1] or 'tcp'}://{match[2]}:{match[3]}"
