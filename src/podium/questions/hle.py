"""Humanity's Last Exam, from its gated data set on the Hub."""

from pathlib import Path

from podium.errors import InputError
from podium.questions import hub
from podium.questions.formats.grid import Grid
from podium.questions.intake import intake
from podium.questions.sheets import Sheet
from podium.text import count_of, listed

NAME = "Humanity's Last Exam"
NEEDS_PICTURE = "comes with a picture"
_ADDRESS = "hf://datasets/cais/hle/data/test-00000-of-00001.parquet"
_COLUMNS = ("id", "question", "answer", "answer_type", "raw_subject", "category")


def is_named_by(source: str | Path) -> bool:
    return str(source) == "hle" and not Path(source).is_file()


def read_exam(*, with_rationale: bool = False) -> Sheet:
    """Downloaded if it is not in the Hub's cache."""
    from podium.questions.formats import parquet

    path, grid = hub.download(_ADDRESS), Grid(NAME)
    wanted, has_pictures = [*_COLUMNS, "image"], intake().album.is_open
    with (
        parquet.damage_reported(str(path)),
        parquet.open_in_pieces(path) as file,
    ):
        if missing := [name for name in wanted if name not in file.schema_arrow.names]:
            raise InputError(
                f"{NAME} has changed its layout: it lacks {listed(missing)}. "
                f"Read {_ADDRESS} with --columns instead."
            )
        if with_rationale and "rationale" in file.schema_arrow.names:
            wanted.append("rationale")
        kept = tuple(name for name in wanted if has_pictures or name != "image")
        batches = file.iter_batches(parquet.BATCH_ROWS, columns=wanted, use_threads=False)
        for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
            if row["image"] and not has_pictures:
                grid.skip(number, NEEDS_PICTURE)
            else:
                grid.add(number, tuple(parquet.picture_cell(row[name]) for name in kept))
    return Sheet(NAME, kept, grid.rows, grid.skipped, [])


def picture_note(count: int) -> str:
    return (
        f"Left out {count_of(count, 'question')} with a picture: "
        "only the exam's text-only questions are asked, unless you add --images."
    )
