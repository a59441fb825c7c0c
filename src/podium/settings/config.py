"""`podium.yaml` and `.env`. A mistake is reported with its line."""

import io
import json
import os
import re
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from podium.errors import InputError
from podium.models.services import SERVICES
from podium.questions.encoding import read_text
from podium.settings.base import Location, Settings, dotted
from podium.text import suggest

MOST_CHARACTERS = 1_000_000
# Aliases can make a small file expand without end.
_MOST_VALUES = 100_000
_MOST_DEPTH = 40
# YAML would read `name: no` as false, and `model: 3.10` as 3.1.
_TEXT_KEYS = ("name", "model", "color", "system")
_EXPONENT = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+")
_TYPED_TAGS = tuple(f"tag:yaml.org,2002:{kind}" for kind in ("null", "bool", "int", "float"))


class YamlFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lines: dict[Location, int] = {}
        self._count = 0
        text = read_text(path, is_secret=True)
        if len(text) > MOST_CHARACTERS:
            raise InputError(f"{path} is over the limit of {MOST_CHARACTERS:,} characters.")
        try:
            self._loader = yaml.SafeLoader(text)
            root = self._loader.get_single_node()
            self.values = {} if root is None else self._convert(root, ()) or {}
        except yaml.MarkedYAMLError as error:
            # PyYAML's own message quotes the line, which may hold a key.
            mark = error.problem_mark or error.context_mark
            where = f"{path}, line {mark.line + 1}" if mark else str(path)
            advice = " Indent with spaces, not tabs." if "'\\t'" in str(error.problem) else ""
            raise InputError(
                f"{where}: this is not valid YAML ({error.problem}).{advice}"
            ) from None
        except (yaml.YAMLError, ValueError, LookupError, RecursionError) as error:
            raise InputError(f"{path} is not valid YAML ({type(error).__name__}).") from None

    def where(self, location: Location) -> str:
        known = (location[:length] for length in range(len(location), 0, -1))
        line = next((self._lines[part] for part in known if part in self._lines), 1)
        return ", ".join(filter(None, [str(self._path), f"line {line}", dotted(location)]))

    def _convert(self, node: yaml.Node, location: Location) -> Any:
        self._count += 1
        if self._count > _MOST_VALUES or len(location) > _MOST_DEPTH:
            raise InputError(f"{self._path} is too large or too deeply nested to be settings.")
        self._lines.setdefault(location, node.start_mark.line + 1)
        if isinstance(node, yaml.SequenceNode):
            return [self._convert(item, (*location, n)) for n, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, location)
        is_text = bool(location) and location[-1] in _TEXT_KEYS and "params" not in location
        if is_text and not node.value and location[-1] == "color":
            raise InputError(f'{self.where(location)}: put it in quotes, as in "#0072b2".')
        if node.tag in _TYPED_TAGS and not (is_text and node.value not in ("", "null", "~")):
            return self._loader.construct_object(node)
        is_number = (
            not is_text and not getattr(node, "style", "") and _EXPONENT.fullmatch(node.value)
        )
        return float(node.value) if is_number else node.value

    def _mapping(self, node: yaml.MappingNode, location: Location) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            name = str(key.value)
            if key.tag.endswith(":merge"):
                for source in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    if not isinstance(source, yaml.MappingNode):
                        raise InputError(f"{self.where(location)}: << needs a group of settings.")
                    merged = self._convert(source, (*location, "<<")) | merged
                continue
            self._lines[*location, name] = key.start_mark.line + 1
            if name in own:
                raise InputError(f"{self.where((*location, name))}: this is set twice.")
            own[name] = self._convert(value, (*location, name))
        return merged | own


DEFAULT_NAMES = ("podium.yaml", "podium.yml")
TOUR_FILE = Path(__file__).parents[1] / "workspace" / "tour.yaml"
# A stored tour names this file where it was then, in this release or in the first.
_TOUR_FILES = (TOUR_FILE.parts[-3:], ("podium", "api", "tour.yaml"))
_KEY_PARAM = re.compile(r"(x-)?api[-_]?key|authorization|(hf_|auth_|access_)?token", re.IGNORECASE)


def _variable_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", name) or (len(name) > 30 and not name.isupper()):
        raise ValueError("should be the name of a variable, such as MY_API_KEY, not the key itself")
    return name


def _provider(name: str) -> str:
    if name not in SERVICES:
        raise ValueError(f"unknown provider. {suggest(name, SERVICES)}")
    return name


def _color(color: str) -> str:
    from matplotlib.colors import to_hex

    try:
        return to_hex(color)
    except ValueError:
        raise ValueError('should be a colour, such as "#0072b2" or teal') from None


def _json_only(params: dict[str, Any]) -> dict[str, Any]:
    """As they will be sent and stored, so that a resumed run finds them unchanged."""
    if any(_KEY_PARAM.fullmatch(name) for name in params):
        raise ValueError("would store a key with the run. Name its variable with api.api_key_env")
    try:
        return dict(json.loads(json.dumps(params, allow_nan=False, ensure_ascii=False).encode()))
    except (TypeError, ValueError):
        raise ValueError("should hold only what JSON can carry") from None


def _odd(votes: int) -> int:
    if votes % 2 == 0:
        raise ValueError("should be odd, so that there is always a majority")
    return votes


Name = Annotated[str, AfterValidator(str.strip), Field(min_length=1)]
RagK = Annotated[int, Field(ge=1, le=100)]
Votes = Annotated[int, Field(ge=1, le=9), AfterValidator(_odd)]


class Api(Settings):
    base_url: Name | None = None
    api_key_env: Annotated[str, AfterValidator(_variable_name)] | None = None
    provider: Annotated[str, AfterValidator(_provider)] | None = None


class PriceConfig(Settings):
    """Dollars per million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cached: NonNegativeFloat | None = None
    cache_write: NonNegativeFloat | None = None


class LimitsConfig(Settings):
    concurrency: PositiveInt | None = None
    requests_per_minute: PositiveFloat | None = None
    tokens_per_minute: PositiveFloat | None = None


class SeatConfig(Settings):
    model: Name
    name: Name | None = None
    params: Annotated[
        dict[str, Any], BeforeValidator(lambda value: value or {}), AfterValidator(_json_only)
    ] = {}
    # Left out, the file's own `api` applies; `api: null` opts out of it.
    api: Api | None = None
    price: PriceConfig | None = None
    limits: LimitsConfig = LimitsConfig()

    @property
    def speaks(self) -> str | None:
        """The provider, if the `api` block decides it. One that names only a key does not."""
        if self.api is None:
            return None
        return self.api.provider or ("openai" if self.api.base_url else None)

    @model_validator(mode="before")
    @classmethod
    def _from_model_name(cls, value: Any) -> Any:
        return {"model": value} if isinstance(value, str) else value


class RagConfig(Settings):
    """What is left out comes from the flags."""

    k: RagK | None = None
    corpus: Name | None = None


def _switched(value: Any) -> Any:
    return ({} if value else None) if isinstance(value, bool) else value


class HttpConfig(Settings):
    """A user's application, as a contestant."""

    url: Name
    # Its texts may hold {prompt}, {messages} or any {column}.
    body: Annotated[dict[str, Any], AfterValidator(_json_only)]
    # Their values may hold ${VARIABLE}.
    headers: dict[str, str] = {}
    # Where the reply is in the response, as in choices.0.text.
    reply: Name


class ContestantConfig(SeatConfig):
    http: HttpConfig | None = None
    # A template's file, in place of --prompt.
    prompt: Name | None = None
    rag: Annotated[RagConfig | None, BeforeValidator(_switched)] = None
    color: Annotated[str, AfterValidator(_color)] | None = None
    system: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _for_an_application(cls, value: Any) -> Any:
        has_http = isinstance(value, dict) and value.get("http")
        return {"model": "http/app", "api": None} | value if has_http else value


class JudgeConfig(SeatConfig):
    votes: Votes | None = None


class EmbeddingPriceConfig(PriceConfig):
    output: NonNegativeFloat = 0.0


class EmbedderConfig(SeatConfig):
    price: EmbeddingPriceConfig | None = None


class Config(Settings):
    api: Api | None = None
    timeout_s: PositiveFloat | None = None
    idle_timeout_s: PositiveFloat | None = None
    contestants: Annotated[list[ContestantConfig], BeforeValidator(lambda value: value or [])] = []
    judge: JudgeConfig | None = None
    embedder: EmbedderConfig | None = None
    # For `podium run`, which checks them against each contest's own settings.
    contests: Any = None
    # Runs, or folders of them, beside this file.
    reuse: Annotated[
        list[Name],
        BeforeValidator(lambda value: [value] if isinstance(value, str) else value or []),
    ] = []
    # Models whose returned reasoning is complete, not a summary.
    native_reasoning: Annotated[list[str], BeforeValidator(lambda value: value or [])] = []


def find_config(path: Path | None) -> Path | None:
    if path and path.parts[-3:] in _TOUR_FILES:
        return TOUR_FILE
    return path or next((Path(name) for name in DEFAULT_NAMES if Path(name).is_file()), None)


def load_config(path: Path | None) -> Config:
    """Also loads `.env` from beside the file and from here. Variables that are set stay."""
    for folder in dict.fromkeys([path.parent if path else Path(), Path()]):
        _load_environment(folder / ".env")
    if path is None:
        return Config()

    file = YamlFile(path)
    return Config.parse(file.values, file.where)


def _load_environment(path: Path) -> None:
    if not path.is_file():
        return
    from dotenv import dotenv_values

    for name, value in dotenv_values(
        stream=io.StringIO(read_text(path, is_secret=True), newline=None)
    ).items():
        if value and not os.environ.get(name):
            try:
                os.environ[name] = value
            except (ValueError, OSError):
                raise InputError(f"{path} has a line that cannot be a variable.") from None
