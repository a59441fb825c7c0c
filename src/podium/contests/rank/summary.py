"""Turns what a ranking found, and what its calls cost, into the result."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from podium.contests.rank.collecting import stored_replies
from podium.contests.rank.methods import TRIPLET_METHODS
from podium.contests.rank.result import RankResult
from podium.contests.rank.setup import Analysis, RankSetup
from podium.contests.rank.tables import RankStanding
from podium.engine.manifest import Manifest
from podium.engine.reader import JournalReader
from podium.engine.spend import spend_by_seat
from podium.report.cautions import Replies, with_cause
from podium.report.result import cut_off_warnings, failure_warnings, total_of
from podium.text import listed_briefly

_MOST_NAMED = 3


def summarize(run: Path | None, setup: RankSetup) -> RankResult:
    found, choices = setup.analysis, setup.choices
    is_triplet = found is not None and found.method in TRIPLET_METHODS
    return RankResult(
        run=run,
        complete=True,
        finding=_finding(found),
        warnings=[*setup.notes, *(found.warnings if found else [])],
        judge=None,
        cost=0.0,
        report=None,
        source=setup.source,
        origin=setup.origin,
        ranking=[place.name for place in found.places] if found else [],
        method=found.method if found else choices.method,
        evaluator=choices.evaluator or found.measure if found and is_triplet else None,
        noise=choices.noise,
        similarity=found.measure if found else "equality",
        rows=found.rows if found else 0,
        labelled=found.labelled if found else 0,
        resamples=found.resamples if found else 0,
        contestants=_scores(found, choices.truth) if found else [],
        agreement=found.agreement if found else [],
        tied_with_leader=found.tied_with_leader if found else [],
        winner=found.winner if found else None,
        suggestions=found.suggestions if found else [],
        label_sheet=run / setup.label_sheet if run and setup.label_sheet else None,
        truth=found.recovery if found else None,
        simulation=list(setup.sweeps),
        trials=setup.trials,
        _scenario=setup.scenario,
    )


def with_calls(result: RankResult, journal: JournalReader, manifest: Manifest) -> RankResult:
    """Add the failures and the costs of a run that asked the models itself."""
    trials, spends = stored_replies(journal), spend_by_seat(journal, manifest)
    scores = {score.name: score for score in result.contestants}
    warnings, replies = [], []
    for seat in manifest.contestants:
        own = [trial for (_, name), trial in trials.items() if name == seat.name]
        failures = [trial.failure for trial in own if trial.failure]
        cut_off = sum(trial.record.ending == "cut_off" for trial in own if trial.record)
        warnings += failure_warnings(seat.name, failures)
        warnings += cut_off_warnings(seat.name, {"cut off": cut_off}, len(own) - len(failures))
        replies.append(Replies(seat.name, len(own) - len(failures), {"cut off": cut_off}))
        spend = spends[seat.role, seat.name]
        scores[seat.name] = replace(
            scores.get(seat.name, RankStanding(seat.name)),
            failed=len(failures),
            tokens=spend.tokens,
            cost=spend.cost,
            local=spend.local,
        )
    return replace(
        result,
        complete=sum(t.finished for t in trials.values()) == manifest.sizes["n"] * len(scores),
        finding=with_cause(result.finding, replies),
        warnings=[*warnings, *result.warnings],
        cost=total_of(spend.cost for spend in spends.values()),
        contestants=list(scores.values()),
    )


def _scores(found: Analysis, truth: Mapping[str, float]) -> list[RankStanding]:
    trues = [truth[place.name] for place in found.places] if truth else []
    return [
        RankStanding(
            name=place.name,
            rank=rank,
            score=place.score,
            rank_range=place.rank_range,
            first_share=place.first_share,
            agreement=place.agreement,
            true_score=truth.get(place.name),
            true_rank=1 + sum(true > truth[place.name] for true in trues) if truth else None,
            no_answer=place.empty,
        )
        for rank, place in enumerate(found.places, 1)
    ]


def _finding(found: Analysis | None) -> str:
    if found is None:
        return "Nothing can be ranked: no prompt has replies from three models."
    leader, tied = found.places[0].name, found.tied_with_leader
    lead = f"{leader} ranks first" if found.is_discrete else f"{leader} is closest to the consensus"
    if tied:
        return (
            f"{lead}, but it cannot be told apart from {listed_briefly(list(tied), _MOST_NAMED)}."
        )
    if not found.is_discrete:
        return f"{lead}, which need not make it the best."
    if not found.resamples:
        return f"{lead}; the lead was not tested."
    if found.winner is None:
        return f"{lead}, but see the warnings before you trust that."
    return f"{lead}, and its lead holds when the prompts are resampled."
