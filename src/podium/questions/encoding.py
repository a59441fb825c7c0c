"""Text files in the encodings that editors and spreadsheets write."""

import codecs
import re
import stat
from pathlib import Path

from podium.errors import InputError
from podium.questions import limits
from podium.text import count_of

# UTF-32 comes first, since its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SAMPLE = 1 << 20
_HIGH_RUN = re.compile(rb"[\x80-\xff]+")
# Windows reads the five bytes that its code page leaves out as Latin-1.
_WINDOWS = "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256))
_STRAY_BYTES = {0xDC00 + byte: _WINDOWS[byte] for byte in range(128, 256)}


def read_text(path: str | Path) -> str:
    """A file's text, without a byte-order mark and with `\\n` for every line end."""
    return decode(read_bytes(path), str(path))[0]


def read_bytes(path: str | Path) -> bytes:
    try:
        file = Path(path).expanduser()
        status = file.stat()
        if stat.S_ISDIR(status.st_mode):
            raise InputError(f"{path} is a folder. Name a file in it.")
        limits.check_size(str(path), status.st_size, limits.MAX_BYTES, "bytes")
        with file.open("rb") as stream:
            # A pipe or a device has no size to check beforehand.
            data = stream.read(-1 if stat.S_ISREG(status.st_mode) else limits.MAX_BYTES + 1)
    except FileNotFoundError:
        raise InputError(f"There is no file {path}. Check the path.") from None
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', error)}.") from None
    limits.check_size(str(path), len(data), limits.MAX_BYTES, "bytes")
    return data


def decode(data: bytes, name: str) -> tuple[str, list[str]]:
    """The text, and notes on what had to be assumed."""
    notes = []
    encoding = _unicode_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        if encoding != "utf-8":
            raise InputError(
                f"{name} is not valid {encoding.upper()} at byte {error.start:,}: it is damaged, "
                "or not text. Save it again as UTF-8."
            ) from None
        text = _decode_windows(data, error.start, name)
        notes.append(
            "The file is not UTF-8 and was read as Windows-1252. "
            "If accents look wrong, save it as UTF-8."
        )
    # Old Windows programs end a file with Ctrl-Z, and some exports are padded with zeros.
    text = text.lstrip("\ufeff").rstrip("\x00\x1a")
    if zeros := text.count("\x00"):
        if zeros > max(8, len(text) // 500):
            raise InputError(f"{name} holds binary data, not text. Save it as UTF-8 text.")
        text = text.replace("\x00", "")
        notes.append(f"Left out {count_of(zeros, 'NUL character')}.")
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text, notes


def _unicode_encoding(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in the zero half of each ASCII character.
    even, odd = data[0:4096:2].count(0), data[1:4096:2].count(0)
    if max(even, odd) > max(1, 4 * min(even, odd), min(len(data), 4096) // 20):
        return "utf-16-le" if odd > even else "utf-16-be"
    return "utf-8"


def _decode_windows(data: bytes, first_fault: int, name: str) -> str:
    sample = data[max(0, first_fault - _SAMPLE) : first_fault + _SAMPLE]
    runs = _HIGH_RUN.findall(sample)
    stray = [len(run) for run in runs if "\ufffd" in run.decode("utf-8", "replace")]
    # Western text has an accent here and there; other scripts' code pages give whole words.
    if 2 * sum(length for length in stray if length > 3) > sum(stray):
        raise InputError(
            f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it again as UTF-8."
        )
    if len(runs) > len(stray):
        # Lines from two sources were joined: keep what is valid UTF-8.
        return data.decode("utf-8", "surrogateescape").translate(_STRAY_BYTES)
    return data.decode("latin-1").translate(_WINDOWS)
