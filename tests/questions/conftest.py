import json

import pytest


@pytest.fixture
def save(tmp_path):
    """Write text, bytes or a list of JSON records to a file whose name gives nothing away."""

    def write(content, name="file"):
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
