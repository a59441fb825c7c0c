"""What a run is, and which changes may continue it."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import msgspec

from podium.engine.cost import Price
from podium.engine.seat import Role, Seat
from podium.errors import InputError
from podium.models.base import ModelInfo
from podium.records import Record
from podium.text import shell_command, shorten

T = TypeVar("T")


class SeatRecord(Record, frozen=True):
    name: str
    role: Role
    model: ModelInfo
    source: dict[str, Any] = {}
    params: dict[str, Any] = {}
    system: str | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    price: Price | None = None
    color: str | None = None
    native_reasoning: bool = False
    retrieval: dict[str, Any] = {}
    variant: dict[str, Any] = {}
    raw: bool = False

    @classmethod
    def of(cls, seat: Seat) -> "SeatRecord":
        copied = {name: getattr(seat, name) for name in cls.__struct_fields__ if name != "model"}
        return cls(model=seat.model.info, **copied)

    @property
    def label(self) -> str:
        return "the judge" if self.role == "judge" else f"seat {self.name}"

    def fixed(self) -> dict[str, Any]:
        """What decides this seat's replies, under the names that users know."""
        return {
            "model": self.model.full_name,
            "endpoint": self.model.endpoint,
            "version": self.model.version,
            "params": self.params,
            "system": self.system,
            "temperature": self.temperature,
            "max_tokens": self.max_tokens,
            "raw": self.raw or None,
            "prompt": self.variant.get("wording"),
            **self.retrieval,
        }


class Manifest(Record, frozen=True):
    contest: str
    seed: int
    # Settings that must stay as they are for the run to continue.
    settings: dict[str, Any]
    # Sizes that may grow, such as the number of questions.
    sizes: dict[str, int]
    seats: tuple[SeatRecord, ...]
    # What the contest needs to play again and to report. It follows from the settings.
    setup: dict[str, Any] = {}
    # How it was last started, which `podium resume` repeats.
    config: str | None = None
    concurrency: int | None = None
    budget: float | None = None
    batch: bool = False
    redact: bool = False
    podium_version: str = ""
    # The words of a command that would play it again.
    command: tuple[str, ...] = ()
    # Those of its flags whose values a redacted page leaves out.
    private_flags: tuple[str, ...] = (
        "--needle",
        "--question",
        "--answer",
        "--key-phrase",
        "--system",
    )
    # What each of the `settings` is where it is absent, as in a run that is older than the setting.
    defaults: dict[str, Any] = {}
    # It was begun by the first release, and reads its files as that did.
    began_in_format_1: bool = True
    # What its result must say of how its files were read.
    cautions: tuple[str, ...] = ()
    # Runs, and folders of them, whose replies it takes in place of calls.
    reuse: tuple[str, ...] = ()
    # A judge only adds a score beside the others, so a run that has none may be given one.
    may_gain_judge: bool = False

    @property
    def contestants(self) -> list[SeatRecord]:
        return [seat for seat in self.seats if seat.role == "contestant"]

    @property
    def judge(self) -> SeatRecord | None:
        return next((seat for seat in self.seats if seat.role == "judge"), None)

    def read_setup(self, kind: type[T]) -> T:
        try:
            return msgspec.convert(self.setup, kind)
        except msgspec.ValidationError as error:
            raise InputError(f"The run's settings are damaged ({error}).") from None

    def has_tested(self, seat: Seat) -> bool:
        stored = self.seat(seat.role, seat.name)
        return stored is not None and stored.fixed() == SeatRecord.of(seat).fixed()

    def seat(self, role: Role, name: str) -> SeatRecord | None:
        return next((s for s in self.seats if (s.role, s.name) == (role, name)), None)


def check_continues(
    stored: Manifest,
    wanted: Manifest,
    folder: str,
    seats_with_calls: Callable[[], set[tuple[str, str]]],
) -> None:
    """Refuse, by name, every change that would mix two experiments in one run."""
    if stored.contest != wanted.contest:
        raise InputError(f"{folder} holds a {stored.contest} run. Choose another --out.")
    changes = list(_changes(stored, wanted, seats_with_calls))
    if changes:
        raise InputError(
            f"{folder} was started with other settings:\n"
            + "".join(f"  {change}\n" for change in changes)
            + "Restore them to continue this run, or choose another --out."
            + (_how_to_reuse(wanted, folder) if wanted.seed == stored.seed else "")
        )


def _how_to_reuse(wanted: Manifest, folder: str) -> str:
    budget = () if wanted.budget is None else ("--budget", f"{wanted.budget:g}")
    command = shell_command(*wanted.command, *budget, "--reuse", folder)
    return f"\nA new run that pays only for the calls that changed:\n  {command}"


def _changes(
    stored: Manifest, wanted: Manifest, seats_with_calls: Callable[[], set[tuple[str, str]]]
) -> Iterator[str]:
    def fixed(manifest: Manifest) -> dict[str, Any]:
        judge = manifest.judge
        given = {name: value for name, value in manifest.settings.items() if value is not None}
        return {"seed": manifest.seed, "judge": judge and judge.name, **wanted.defaults, **given}

    before_all, now_all = fixed(stored), fixed(wanted)
    if wanted.may_gain_judge and stored.judge is None:
        before_all |= {name: now_all.get(name) for name in ("judge", "votes")}
    yield from _differences(before_all, now_all)
    for name, size in stored.sizes.items():
        if wanted.sizes.get(name, size) < size:
            yield f"{name} was {size}, now {wanted.sizes[name]}; it can only grow"
    for before in stored.seats:
        now = wanted.seat(before.role, before.name)
        if now is None:
            if before.role == "contestant":
                yield f"{before.label} is missing; seats can be added, but not left out"
        # A seat that never answered, such as a function with a bug, may be put right.
        elif now.fixed() != before.fixed() and (now.role, now.name) in seats_with_calls():
            for difference in _differences(before.fixed(), now.fixed()):
                yield f"{before.label}: {difference}"


def _differences(before: dict[str, Any], now: dict[str, Any]) -> Iterator[str]:
    def shown(value: object) -> str:
        return "not set" if value is None or value in ("", [], {}) else shorten(str(value), 100)

    for name in before | now:
        if before.get(name) != now.get(name):
            yield f"{name} was {shown(before.get(name))}, now {shown(now.get(name))}"
