"""Text files in the encodings that editors and spreadsheets write."""

import codecs
import re
import stat
from contextlib import suppress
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
# "É" or "ß" before a quotation mark or a hard space is valid UTF-8 by accident.
_ACCIDENT = re.compile(rb"[\xc9\xdf].")
_CODE_PAGES = {
    "gb18030": "GB18030 (Simplified Chinese)",
    "cp950": "Big5 (Traditional Chinese)",
    "cp932": "Shift JIS (Japanese)",
    "euc_jp": "EUC-JP (Japanese)",
    "cp949": "EUC-KR (Korean)",
    "cp1251": "Windows-1251 (Cyrillic)",
    "koi8_r": "KOI8-R (Russian)",
    "cp1253": "Windows-1253 (Greek)",
    "cp1255": "Windows-1255 (Hebrew)",
    "cp1256": "Windows-1256 (Arabic)",
    "cp874": "Windows-874 (Thai)",
}
# With fewer bytes in distinct words, code pages are too often taken for each other.
_ENOUGH_TO_TELL = 400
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
        text, code_page = _decode_code_page(data, error.start, name)
        notes.append(
            f"The file is not UTF-8 and was read as {code_page}. "
            "If letters look wrong, save it as UTF-8."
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


def _decode_code_page(data: bytes, first_fault: int, name: str) -> tuple[str, str]:
    """The text, and the name of the code page that it was read in."""
    sample = data[max(0, first_fault - _SAMPLE) : first_fault + _SAMPLE]
    runs = _HIGH_RUN.findall(sample)
    stray = [
        len(run)
        for run in runs
        if "\ufffd" in run.decode("utf-8", "replace") or _ACCIDENT.fullmatch(run)
    ]
    # Western text has an accent here and there; other scripts' code pages give whole words.
    if 2 * sum(length for length in stray if length > 3) > sum(stray):
        if codec := _likeliest_codec(data, first_fault):
            with suppress(UnicodeDecodeError):
                return data.decode(codec), _CODE_PAGES[codec]
        raise InputError(
            f"{name} is not UTF-8 text, and its encoding cannot be told. Save it again as UTF-8."
        )
    if len(runs) > len(stray):
        # Lines from two sources were joined: keep what is valid UTF-8.
        return data.decode("utf-8", "surrogateescape").translate(_STRAY_BYTES), "Windows-1252"
    return data.decode("latin-1").translate(_WINDOWS), "Windows-1252"


def _likeliest_codec(data: bytes, first_fault: int) -> str | None:
    from charset_normalizer import from_bytes

    # Whole lines, so that no character is cut, and only those that say something new.
    start = max(data.rfind(end, 0, first_fault) for end in b"\r\n") + 1
    lines = data[start : start + _SAMPLE].splitlines()
    if start + _SAMPLE < len(data) and len(lines) > 1:
        lines.pop()
    evidence = b"\n".join(line for line in dict.fromkeys(lines) if not line.isascii())
    if sum(map(len, set(_HIGH_RUN.findall(evidence)))) < _ENOUGH_TO_TELL:
        return None
    matches = from_bytes(
        evidence, cp_isolation=list(_CODE_PAGES), preemptive_behaviour=False, enable_fallback=False
    )
    best = matches.best()
    if best is None:
        return None
    # The tidiest reading must also be the most like a language: Hebrew makes tidy Cyrillic.
    rivals = (match for match in matches if match is not best)
    in_doubt = any((m.coherence, -m.chaos) >= (best.coherence, -best.chaos) for m in rivals)
    return None if in_doubt else best.encoding
