"""What a GGUF file's header says of its model, read without starting anything."""

import re
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from podium.errors import InputError
from podium.models.files import fingerprint

# By the format's number for each type.
_NUMBERS = dict(enumerate("BbHhIif?")) | {10: "Q", 11: "q", 12: "d"}
_TEXT, _LIST = 8, 9
_MOST_TEXT_BYTES = 64 << 20
_FIRST_PART = re.compile(r"(.*)-00001-of-(\d{5})\.gguf")


@dataclass(frozen=True)
class ModelFile:
    path: Path
    version: str
    # In tokens.
    trained_length: int
    # Empty for a base model.
    chat_template: str

    @classmethod
    def read(cls, name: str) -> "ModelFile":
        try:
            given = Path(name).expanduser()
            # A link keeps its own name, by which the other parts of a split model are found.
            path = given.parent.resolve() / given.name
            if not path.is_file():
                raise InputError(
                    f"There is no file {path}. To use a model of this name on a server that is "
                    "running already, set LLAMACPP_BASE_URL."
                )
            with path.open("rb") as file:
                facts = _read_facts(file, name)
            version = fingerprint(_parts(path))
        except (OSError, RuntimeError) as error:
            raise InputError(f"Cannot read {name}: {error}") from None
        length = facts.get(f"{facts.get('general.architecture')}.context_length")
        if not isinstance(length, int) or length < 1:
            raise InputError(
                f"{name} holds no language model. It may be an adapter, a projector, or a later "
                "part of a split model, of which the first must be named."
            )
        return cls(path, version, length, str(facts.get("tokenizer.chat_template", "")))

    def has_changed(self) -> bool:
        return fingerprint(_parts(self.path)) != self.version


def _parts(path: Path) -> list[Path]:
    if not (split := _FIRST_PART.fullmatch(path.name)):
        return [path]
    stem, count = split.groups()
    return [path.with_name(f"{stem}-{n + 1:05}-of-{count}.gguf") for n in range(int(count))]


def _read_facts(file: BinaryIO, name: str) -> dict[str, Any]:
    if file.read(4) != b"GGUF":
        raise InputError(f"{name} is not a GGUF file. It may be a download that went wrong.")
    try:
        _version, _tensors, count = struct.unpack("<IQQ", file.read(20))
        return {_value(file, _TEXT): _value(file, _number(file, "I")) for _ in range(count)}
    except (struct.error, KeyError, ValueError, OverflowError, RecursionError):
        raise InputError(f"{name} is damaged, or incomplete. Download it again.") from None


def _number(file: BinaryIO, code: str) -> Any:
    return struct.unpack(f"<{code}", file.read(struct.calcsize(code)))[0]


def _value(file: BinaryIO, kind: int) -> Any:
    """Lists, such as the vocabulary, are passed over."""
    if kind == _TEXT:
        if (size := _number(file, "Q")) > _MOST_TEXT_BYTES:
            raise ValueError(size)
        return file.read(size).decode(errors="replace")
    if kind == _LIST:
        inner, count = _number(file, "I"), _number(file, "Q")
        if inner in _NUMBERS:
            file.seek(count * struct.calcsize(_NUMBERS[inner]), 1)
        else:
            for _ in range(count):
                _value(file, inner)
        return None
    return _number(file, _NUMBERS[kind])
