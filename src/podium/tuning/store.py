"""The folder of tuned models: NAME/VERSION/, and NAME/unfinished/ for work in progress."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import filelock
import msgspec

from podium.engine.folder import is_folder, write_whole, writing_to
from podium.errors import InputError
from podium.records import Record
from podium.text import listed
from podium.tuning.record import FORMAT_VERSION, TunedRecord

R = TypeVar("R", bound=Record)

FOLDER_VARIABLE = "PODIUM_TUNED_MODELS"
ADAPTER_NAME = "adapter"
STATE_NAME = "checkpoint.pt"
# One spelling on every file system, and short enough for a service's suffix.
NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")
_RECORD_NAME = "record.json"
_VERSION = re.compile(r"[1-9][0-9]{0,8}")


@dataclass(frozen=True)
class Tuned:
    name: str
    version: int
    folder: Path
    record: TunedRecord

    @property
    def label(self) -> str:
        return f"{self.name}@{self.version}"


class _Stamp(Record, frozen=True):
    format: int


class Store:
    def __init__(self, folder: Path | None = None) -> None:
        chosen = folder or os.environ.get(FOLDER_VARIABLE, "").strip() or "tuned-models"
        self.folder = Path(os.path.expanduser(chosen))  # noqa: PTH111 - It never raises.

    def names(self) -> list[str]:
        return sorted(name for name in _folders_in(self.folder) if self.versions(name))

    def versions(self, name: str) -> list[int]:
        found = _folders_in(self.folder / name) if NAME.fullmatch(name) else []
        return sorted(int(version) for version in found if _VERSION.fullmatch(version))

    def find(self, label: str) -> Tuned | None:
        """`amy@2`, or `amy` for its newest version. None if no tuned model has that name."""
        name, at, wanted = label.partition("@")
        versions = self.versions(name)
        if not versions:
            return None
        if at and wanted not in map(str, versions):
            known = listed([f"{name}@{version}" for version in versions])
            raise InputError(f"There is no {label}. {self.folder} has {known}.")
        return self.version(name, int(wanted) if at else versions[-1])

    def version(self, name: str, version: int) -> Tuned:
        folder = self.folder / name / str(version)
        if read_file(folder / _RECORD_NAME, _Stamp).format > FORMAT_VERSION:
            raise InputError(f"{folder} was made by a newer Podium. Upgrade to use it.")
        return Tuned(name, version, folder, read_file(folder / _RECORD_NAME, TunedRecord))

    def workplace(self, name: str) -> Path:
        return self.folder / name / "unfinished"

    @contextmanager
    def holding(self, name: str) -> Iterator[None]:
        """One process at a time tunes a name. The system frees the lock after a kill."""
        lock = filelock.FileLock(self.folder / name / ".lock", blocking=False)
        with writing_to(self.folder):
            is_new = not self.folder.exists()
            (self.folder / name).mkdir(parents=True, exist_ok=True)
            if is_new:
                write_whole(self.folder / ".gitignore", "*\n")
            try:
                lock.acquire()
            except filelock.Timeout:
                raise InputError(f"Another Podium process is tuning {name}.") from None
        try:
            yield
        finally:
            lock.release()

    def register(self, name: str, record: TunedRecord) -> Tuned:
        """The work in progress becomes the next version in one step."""
        workplace = self.workplace(name)
        write_file(workplace / _RECORD_NAME, record)
        version = max(self.versions(name), default=0) + 1
        folder = workplace.with_name(str(version))
        with writing_to(folder):
            workplace.rename(folder)
            for path in folder.iterdir():
                if path.name not in (_RECORD_NAME, ADAPTER_NAME) and path.is_file():
                    path.unlink()
        return Tuned(name, version, folder, record)

    def register_again(self, tuned: Tuned, record: TunedRecord) -> Tuned:
        """An earlier version's weights become the next version."""
        self.abandon(tuned.name)
        if (adapter := tuned.folder / ADAPTER_NAME).is_dir():
            with writing_to(self.workplace(tuned.name)):
                shutil.copytree(adapter, self.workplace(tuned.name) / ADAPTER_NAME)
        return self.register(tuned.name, record)

    def amend(self, tuned: Tuned, record: TunedRecord) -> Tuned:
        write_file(tuned.folder / _RECORD_NAME, record)
        return Tuned(tuned.name, tuned.version, tuned.folder, record)

    def abandon(self, name: str) -> None:
        shutil.rmtree(self.workplace(name), ignore_errors=True)


def read_file(path: Path, kind: type[R]) -> R:
    try:
        return msgspec.json.decode(path.read_bytes().removeprefix(b"\xef\xbb\xbf"), type=kind)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged ({error}).") from None


def write_file(path: Path, record: Record) -> None:
    write_whole(path, msgspec.json.format(msgspec.json.encode(record)).decode() + "\n")


def _folders_in(folder: Path) -> list[str]:
    return [path.name for path in folder.iterdir() if path.is_dir()] if is_folder(folder) else []
