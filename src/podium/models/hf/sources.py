"""Where a model's files are: a folder, or one commit of a repository on the Hub."""

import logging
from dataclasses import dataclass, field
from pathlib import Path

import huggingface_hub as hub
from huggingface_hub import errors as hub_errors

from podium.errors import InputError
from podium.models.files import fingerprint, is_path
from podium.text import shorten

logger = logging.getLogger("podium")

_SETTINGS = (".json", ".txt", ".model", ".jinja", ".tiktoken", ".py")
_TRAINING_LOGS = ("_results.json", "trainer_state.json")
_HUB_TIMEOUT_S = 10
_LOG_IN = "set HF_TOKEN to a token that may read it"


@dataclass(frozen=True)
class Source:
    # The repository's name, or the folder's full path.
    place: str
    # The commit, or the folder's fingerprint.
    version: str
    # Where the files are, or will be once fetched.
    folder: Path
    files: tuple[str, ...] = field(compare=False)
    on_hub: bool

    @property
    def exact_name(self) -> str:
        """Finds these files again from any working folder, whatever the Hub has by then."""
        return f"{self.place}@{self.version}" if self.on_hub else self.place

    @property
    def settings_files(self) -> list[str]:
        found = (name for name in self.files if name.endswith(_SETTINGS))
        return [name for name in found if not name.endswith(_TRAINING_LOGS)]

    @property
    def weight_files(self) -> list[str]:
        """One copy of the weights, of the several that a repository may hold."""
        for stem, suffix in ("model", ".safetensors"), ("pytorch_model", ".bin"):
            if stem + suffix in self.files:
                return [stem + suffix]
            if f"{stem}{suffix}.index.json" in self.files:
                return [
                    name
                    for name in self.files
                    if name.endswith(suffix) and not name.startswith("consolidated")
                ]
        return []

    def fetch(self, names: list[str]) -> None:
        """Make sure that `folder` holds these files, as they were at `version`."""
        if not self.on_hub:
            if _fingerprint(self.folder) != self.version:
                raise InputError("Its files changed while it was in use. Start again.")
            return
        missing = [name for name in names if not (self.folder / name).exists()]
        if missing:
            megabytes = sum(map(self._size, missing)) / 1e6
            logger.info("Downloading %s (%s MB).", self.place, f"{max(megabytes, 1):,.0f}")
        # One by one: a pool's threads would hold up the exit after Ctrl-C.
        for name in missing:
            hub.hf_hub_download(self.place, name, revision=self.version)

    def _size(self, name: str) -> int:
        url = hub.hf_hub_url(self.place, name, revision=self.version)
        return hub.get_hf_file_metadata(url).size or 0


def find_source(name: str, revision: str | None, marker: str) -> Source:
    """`marker` is a small file that has to be there. It is the only one fetched for now."""
    if name.lower().endswith(".gguf") and not Path(name).is_dir():
        local = name if is_path(name) else f"./{name if Path(name).exists() else Path(name).name}"
        raise InputError(
            f"{name} is a GGUF file, which hf/ does not run. With the file on this machine, "
            f"use -m llamacpp/{local}."
        )
    if is_path(name):
        if revision:
            raise InputError(f"{name} is a folder, so it has no revisions. Remove revision.")
        return _find_folder(name, marker)
    repository, _, pinned = name.partition("@")
    if pinned and revision and pinned != revision:
        raise InputError(f"{name} also has revision set to {revision}. Give only one of the two.")
    return _find_on_hub(repository, pinned or revision, marker)


def _find_folder(name: str, marker: str) -> Source:
    try:
        folder = Path(name).expanduser().resolve()
        if not folder.is_dir():
            raise InputError(f"There is no folder {folder}. Name one made by save_pretrained.")
        files = _files_in(folder)
        _require(marker, files, name)
        return Source(str(folder), _fingerprint(folder), folder, files, on_hub=False)
    except (OSError, RuntimeError) as error:
        raise InputError(f"Cannot read the folder {name}: {error}") from None


def _find_on_hub(repository: str, revision: str | None, marker: str) -> Source:
    try:
        listing = hub.model_info(repository, revision=revision, timeout=_HUB_TIMEOUT_S)
        files = tuple(file.rfilename for file in listing.siblings or [])
        _require(marker, files, repository)
        # Asking by revision, not by commit, leaves the note that an offline run finds it by.
        folder = Path(hub.hf_hub_download(repository, marker, revision=revision)).parent
    except InputError:
        raise
    except Exception as error:  # The types of network errors differ between the hub's versions.
        refusal = _explain_refusal(error, repository, revision)
        if refusal:
            raise InputError(refusal) from None
        cached = hub.try_to_load_from_cache(repository, marker, revision=revision)
        if not isinstance(cached, str):
            raise InputError(
                f"{repository} has not been downloaded, and asking the Hub for it failed "
                f"({shorten(str(error), 160)}). Check the name, the connection and HF_HUB_OFFLINE."
            ) from None
        folder = Path(cached).parent
        files = _files_in(folder)
    top_level = tuple(name for name in files if "/" not in name)
    return Source(repository, folder.name, folder, top_level, on_hub=True)


def _explain_refusal(error: Exception, repository: str, revision: str | None) -> str | None:
    hint = f" For the folder, write ./{repository}." if Path(repository).is_dir() else ""
    if isinstance(error, hub_errors.HFValidationError):
        return f"{repository!r} is not a model's name. Write hf/ORG/MODEL or hf/./folder.{hint}"
    if isinstance(error, hub_errors.GatedRepoError):
        return f"{repository} is gated. Accept its terms on its Hub page, and {_LOG_IN}."
    if isinstance(error, hub_errors.RevisionNotFoundError):
        return f"{repository} has no revision {revision}. Name a branch, a tag or a commit."
    if isinstance(error, hub_errors.RepositoryNotFoundError):
        return (
            f"The Hub has no model {repository}. Check the name; if it is private, {_LOG_IN}.{hint}"
        )
    return None


def _require(marker: str, files: tuple[str, ...], name: str) -> None:
    if marker in files:
        return
    if any(file.endswith(".gguf") for file in files):
        raise gguf_only(name)
    raise InputError(f"{name} has no {marker}. Name a model saved by transformers.")


def gguf_only(name: str) -> InputError:
    return InputError(
        f"{name} holds only GGUF files. Name the original model, or run one of these files with "
        "-m llamacpp/./FILE.gguf."
    )


def _files_in(folder: Path) -> tuple[str, ...]:
    return tuple(sorted(path.name for path in folder.iterdir() if path.is_file()))


def _fingerprint(folder: Path) -> str:
    kinds = (*_SETTINGS, ".safetensors", ".bin")
    return fingerprint(folder / name for name in _files_in(folder) if name.endswith(kinds))
