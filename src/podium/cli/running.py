"""What every command that calls models does: play, print, and exit."""

import dataclasses
import json
import logging
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Protocol, TypeVar

import msgspec
import typer

from podium.cli.endings import CHECK_FAILED, INCOMPLETE
from podium.cli.flags import Trying
from podium.cli.output import print_json
from podium.engine.plan import PLAIN_REPLY_TOKENS, REASONING_REPLY_TOKENS, Plan
from podium.questions.pictures import place_of
from podium.questions.tools import shown_calls
from podium.report import figures
from podium.report.result import RunResult, lede, total_of
from podium.report.tables import Heatmap, Table, table_of
from podium.stats.paired import USUAL_DISAGREEMENT
from podium.text import count_of, printable

if TYPE_CHECKING:
    from podium.workspace.scorecard import Scorecard

logger = logging.getLogger("podium")

R = TypeVar("R", bound="RunResult | Scorecard", covariant=True)


class Playable(Protocol[R]):
    def plan(self) -> Plan: ...

    def play(self) -> R: ...


def run_session(
    prepare: Callable[[], Playable[R]],
    how: Trying,
    check: Callable[[R], list[str]] = lambda _: [],
) -> R | None:
    # What a user's function prints must not get into the results.
    with redirect_stdout(sys.stderr):
        session = prepare()
        result = None if how.dry_run else session.play()
    if result is None:
        (_print_plan_json if how.as_json else _print_plan)(session.plan())
        return None
    finish(result, check(result), as_json=how.as_json)
    return result


def finish(result: "RunResult | Scorecard", failed_checks: list[str], *, as_json: bool) -> None:
    """An incomplete run neither passes a check nor fails it."""
    if as_json:
        print_json(result.to_dict())
    else:
        from podium.report.terminal import print_summary

        finding = result.finding if result.complete else f"So far: {result.finding}"
        parts: list[Table | Heatmap] = [*result.heatmaps(), *result.tables()]
        about = lede(result) if isinstance(result, RunResult) else result.describe()
        print_summary(about, parts, finding, result.files())
    for warning in result.warnings:
        logger.warning(warning)
    if not result.complete:
        raise typer.Exit(INCOMPLETE)
    if failed_checks:
        print(printable("\n".join(f"Check failed: {f}" for f in failed_checks)), file=sys.stderr)
        raise typer.Exit(CHECK_FAILED)


def _print_plan_json(plan: Plan) -> None:
    request = plan.first_request
    print_json(
        {
            "dry_run": True,
            "calls": sum(seat.calls for seat in plan.seats),
            "test_calls": plan.test_calls,
            "cost": total_of(seat.cost for seat in plan.seats),
            "cost_with_reasoning": total_of(seat.cost_with_reasoning for seat in plan.seats),
            "seats": [dataclasses.asdict(seat) for seat in plan.seats],
            "first_prompt": request and msgspec.to_builtins(request.messages),
            "first_arguments": plan.first_given,
            **plan.about,
        }
    )


def _print_plan(plan: Plan) -> None:
    from podium.report.terminal import console, print_line, print_table

    out = console()
    notes = [
        f"Tokens are estimated. The cost assumes replies of {PLAIN_REPLY_TOKENS} tokens, "
        f"or of {REASONING_REPLY_TOKENS:,} if the model reasons first."
    ]
    if any(seat.role == "judge" for seat in plan.seats):
        notes.append("The judge's figures are upper bounds: rules settle many replies for free.")
    table = table_of(
        "Dry run: nothing was called",
        plan.seats,
        {
            "Seat": lambda s: s.name if s.role == "contestant" else f"{s.name} ({s.role})",
            "Calls": lambda s: f"{s.calls:,}",
            "Tokens in": lambda s: f"{s.input_tokens:,}",
            "Cost": lambda s: figures.dollars(s.cost, local=s.local),
            "With reasoning": lambda s: figures.dollars(s.cost_with_reasoning, local=s.local),
        },
        notes,
    )
    print_table(out, table)
    calls = count_of(sum(seat.calls for seat in plan.seats), "call")
    tests = f" and {count_of(plan.test_calls, 'test call')}" if plan.test_calls else ""
    cost = figures.dollars(total_of(seat.cost for seat in plan.seats))
    print_line(out, f"In all: {calls}{tests}. Estimated cost: {cost}.", "bold")
    if gap := plan.about.get("detectable_gap"):
        points = f"{gap * 100:.{int(gap < 0.1)}f} points"
        print_line(
            out,
            f"This many questions can detect a gap of about {points}, if two models disagree on "
            f"{USUAL_DISAGREEMENT:.0%} of them. Half the gap takes four times as many.",
        )
    for name, given in plan.first_given.items():
        print_line(out, f"\nWhat {name} gets first", "bold")
        print_line(out, json.dumps(given, indent=2, ensure_ascii=False), wrap=False)
    has_chat_model = any(
        s.role == "contestant" and s.name not in plan.first_given for s in plan.seats
    )
    if has_chat_model and (request := plan.first_request):
        print_line(out, "\nThe first prompt", "bold")
        for message in request.messages:
            print_line(out, f"[{message.role}]", "dim")
            print_line(out, message.content, wrap=False)
            for part in (
                *(f"[picture] {place_of(p)}" for p in message.pictures),
                *shown_calls(message.calls),
            ):
                print_line(out, part, "dim", wrap=False)
        if request.tools:
            print_line(out, f"[tools]\n{msgspec.json.encode(request.tools).decode()}", wrap=False)
        named = {
            "temperature": request.temperature,
            "max_tokens": request.max_tokens,
            "repetition_penalty": request.repetition_penalty,
        }
        if (
            sent := {name: value for name, value in named.items() if value is not None}
            | request.params
        ):
            print_line(out, f"[parameters]\n{msgspec.json.encode(sent).decode()}", wrap=False)
