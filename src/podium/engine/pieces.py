"""Cuts large requests into pieces that repeat, so that shared text is stored once."""

import re
import zlib
from collections.abc import Iterator

LARGE_REQUEST_BYTES = 8192
_SENTENCES_PER_PIECE = 64
_SMALLEST_PIECE_BYTES = 1024
# Requests are JSON here, so a line break is a backslash and an n.
_SENTENCE_END = re.compile(rb"\. |\\n|\xe3\x80\x82")


def split_pieces(data: bytes) -> Iterator[bytes]:
    """Cut where the content says so: an insertion then changes only the piece that it is in."""
    start = sentence = 0
    for match in _SENTENCE_END.finditer(data):
        end = match.end()
        is_cut = zlib.crc32(data[sentence:end]) % _SENTENCES_PER_PIECE == 0
        if is_cut and end - start >= _SMALLEST_PIECE_BYTES:
            yield data[start:end]
            start = end
        sentence = end
    yield data[start:]
