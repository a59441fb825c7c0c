"""Flags that several commands share. Their values are checked where Python's are."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

QuestionFile = Annotated[
    str | None,
    Argument(
        metavar="FILE",
        help="CSV, TSV, JSON, JSON Lines, Parquet, xlsx, hf://datasets/... or hle. "
        "Without one, the starter pack.",
    ),
]
Columns = Annotated[
    str | None,
    Option(metavar="ROLE=NAME,...", help="Columns to use, as in question=Prompt,answer=3."),
]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The worksheet, by name or number.")]
KeepMedia = Annotated[
    bool, Option("--keep-media", help="Keep questions that need a picture or sound.")
]
DateOrder = Annotated[
    str | None, Option(metavar="ORDER", help="Read 01/02/2024 day-first or month-first.")
]
Category = Annotated[
    list[str] | None, Option(metavar="NAME", help="Only this category. May be repeated.")
]
Since = Annotated[str | None, Option(metavar="DATE", help="Only questions from this day on.")]
Until = Annotated[str | None, Option(metavar="DATE", help="Only questions up to this day.")]

Models = Annotated[
    list[str] | None,
    Option(
        "--model",
        "-m",
        metavar="MODEL",
        help="provider/model, name=provider/model, or a name from podium.yaml. "
        "Repeat it for each contestant.",
    ),
]
System = Annotated[str | None, Option(metavar="TEXT", help="Replace the system prompt.")]
Temperature = Annotated[float | None, Option(metavar="T", help="None is sent unless you set one.")]
MaxTokens = Annotated[int | None, Option(metavar="N", help="Output limit, reasoning included.")]
Repeats = Annotated[int, Option(metavar="N", help="Ask everything this often.")]

Judge = Annotated[
    str | None, Option(metavar="MODEL", help="Grades what rules do not accept; or none.")
]
Votes = Annotated[int | None, Option(metavar="N", help="The judge's votes; the majority decides.")]
JudgeAll = Annotated[bool, Option("--judge-all", help="Send every reply to the judge.")]
JudgePrompt = Annotated[Path | None, Option(metavar="FILE", help="Your criteria for the judge.")]
RequireQuestionForm = Annotated[
    bool, Option("--require-question-form", help="A reply that is not a question is wrong.")
]

Seed = Annotated[int, Option(metavar="N", help="Decides every random choice.")]
Out = Annotated[
    Path | None, Option(metavar="RUN", help="The run's folder. An existing run is continued.")
]
Config = Annotated[Path | None, Option(metavar="FILE", help="Settings. Default: podium.yaml.")]
Concurrency = Annotated[
    int | None, Option(metavar="N", help="The most calls in flight per endpoint.")
]
Cluster = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="Run local models on the workers of this Dask scheduler."),
]
Budget = Annotated[float | None, Option(metavar="USD", help="The most that this may cost.")]
DryRun = Annotated[
    bool, Option("--dry-run", help="Show the calls, the cost and the first prompt; call nothing.")
]
Redact = Annotated[
    bool, Option("--redact", help="Keep questions, answers and replies out of pages and logs.")
]
RedactStored = Annotated[
    bool | None,
    Option(help="Keep questions, answers and replies out. Default: as the run was started."),
]
FailUnder = Annotated[
    str | None, Option(metavar="RATE", help="Exit 1 if any contestant's accuracy is lower.")
]
FailIfWorseThan = Annotated[
    Path | None,
    Option(
        metavar="RUN", help="Exit 1 if any contestant is significantly worse than it was there."
    ),
]
NoOpen = Annotated[bool, Option("--no-open", help="Do not open a browser.")]
NoReport = Annotated[bool, Option("--no-report", help="Write no report.html.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]
