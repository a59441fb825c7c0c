"""The commands that read stored runs: `report`, `export` and `view`."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator

from podium.cli.flags import Output
from podium.cli.output import open_while_serving, print_json
from podium.cli.running import finish
from podium.errors import InputError
from podium.report.tables import table_of
from podium.report.terminal import console, print_line, print_table
from podium.settings.base import Settings, setting
from podium.settings.shared import NoOpen, UserPath, argument
from podium.text import printable
from podium.workspace.export import EXPORT_FOLDER, export_run
from podium.workspace.gates import Gates, GateSettings
from podium.workspace.report import report_on
from podium.workspace.stored import named_runs, open_run
from podium.workspace.view import Viewer

_MOST_PRINTED = 15


class Redacting(Output):
    redact: bool | None = setting(
        None,
        "",
        "Keep questions, answers and replies out. Default: as the run was started.",
        flags=("--redact/--no-redact",),
    )


class Reporting(Redacting):
    folders: list[UserPath] = argument(
        ..., "RUN...", "Runs, or folders of them; the earliest first.", is_repeatable=True
    )
    out: UserPath | None = setting(None, "FILE", "The page. Default for several: scorecard.html.")


def report(given: Reporting, checks: GateSettings) -> None:
    gates, runs = Gates.of(checks), list(map(open_run, named_runs(given.folders)))
    baseline = gates.baseline if len(runs) == 1 else None
    # A scorecard with the baseline in it has the caveats among its own warnings.
    failures = gates.failures(runs, with_caveats=baseline is None)
    result = report_on(runs, given.folders, given.out, redact=given.redact, baseline=baseline)
    finish(result, failures, as_json=given.as_json)


class Exporting(Redacting):
    run: UserPath = argument(..., "RUN", "A run's folder, or a folder of runs.")
    format: list[Annotated[Literal["csv", "jsonl", "parquet"], BeforeValidator(str.lower)]] = (
        setting(
            ["csv"],
            "csv|jsonl|parquet",
            "Of the answers. Default: csv. May be repeated.",
            is_repeatable=True,
        )
    )
    out: UserPath | None = setting(None, "FOLDER", "Default: export, in the run's folder.")


def export(given: Exporting) -> None:
    written: list[str] = []
    for run in named_runs([given.run]):
        folder = given.out / run.relative_to(given.run) if given.out else run / EXPORT_FOLDER
        written += map(
            str, export_run(run, folder, [*dict.fromkeys(given.format)], redact=given.redact)
        )
    if given.as_json:
        print_json({"files": written})
    else:
        print(printable("\n".join(written)))


class Viewing(Settings):
    folders: list[UserPath] = argument(
        [], "[RUN]...", "Runs, or folders of them. Default: runs.", is_repeatable=True
    )
    port: int = setting(0, "N", "On 127.0.0.1. Default: any free one.")
    no_open: NoOpen


def view(given: Viewing) -> None:
    if not given.folders and not Path("runs").is_dir():
        raise InputError("There are no runs here yet. podium tour makes some in seconds.")
    roots = given.folders or [Path("runs")]
    named_runs(roots)
    with Viewer(roots, given.port) as viewer:
        entries, out = viewer.entries(), console()
        more = len(entries) - _MOST_PRINTED
        listing = table_of(
            "Runs",
            entries[:_MOST_PRINTED],
            {
                "Run": lambda entry: entry.name,
                "Contest": lambda entry: entry.contest,
                "Played": lambda entry: f"{entry.changed:%Y-%m-%d %H:%M}",
            },
            [f"{more:,} more are in the browser."] if more > 0 else [],
            text_columns=3,
        )
        print_table(out, listing)
        url = viewer.url + (entries[0].link[1:] if len(entries) == 1 else "")
        print_line(out, f"Serving {url} until Ctrl-C.", "bold", wrap=False)
        if not given.no_open:
            open_while_serving(url)
        viewer.serve_forever()
