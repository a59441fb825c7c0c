"""Works out a needle run's result from its stored records."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from podium.contests.needle.cells import Run, by_cell, knows_answer, stored_runs, unjudged
from podium.contests.needle.prior import doubts_about, partly_known
from podium.contests.needle.result import NeedleResult, QaSummary
from podium.contests.needle.setup import NeedleSetup
from podium.contests.needle.standing import NeedleStanding, groups_in, score_seat, tally_of
from podium.engine.manifest import Manifest
from podium.engine.reader import JournalReader
from podium.engine.spend import spend_by_seat
from podium.report.cautions import unscored_warnings, with_cause
from podium.report.result import cut_off_warnings, failure_warnings, judge_spend, total_of
from podium.scoring.labels.correction import NO_CORRECTION, Correction
from podium.scoring.scoreboard import Scoreboard, why_withheld
from podium.text import count_of

_FAR_OFF = 0.1
_ALL_KNOWN = (
    "No winner: some contestant got each question right without its passage, so none shows who "
    "reads the context."
)


def summarize(
    journal: JournalReader, manifest: Manifest, correction: Correction = NO_CORRECTION
) -> NeedleResult:
    setup, spends = manifest.read_setup(NeedleSetup), spend_by_seat(journal, manifest)
    runs = stored_runs(journal, manifest)
    theirs = {
        s.name: [r for r in runs if r.cell.contestant == s.name] for s in manifest.contestants
    }
    scores = [
        score_seat(
            s, theirs[s.name], setup, spends[s.role, s.name], knows_answer(journal, setup, s.name)
        )
        for s in manifest.contestants
    ]
    tallies = {name: tally_of(own, setup) for name, own in theirs.items()}
    board = Scoreboard(
        tallies,
        manifest.seed,
        groups_in(setup),
        "question" if setup.qa else "cell",
        withheld=_withheld(runs, setup, manifest),
        correction=correction,
    )
    scores = [replace(one, corrected=board.corrected(one.name)) for one in scores]
    standings = board.standings(lambda: _lone_finding(scores[0], setup))
    warnings = [text for score in scores for text in _warnings(score, theirs[score.name])]
    withheld, pairs = board.withheld, [pair.at_best_known() for pair in standings.pairs]
    for (leader, _), doubt in doubts_about(pairs, theirs, setup, board).items():
        if leader == standings.ranking[0] and not withheld:
            withheld = f"No winner: {doubt}"
            standings = replace(standings, winner=None, finding=withheld, tied=())
        else:
            warnings.append(f"Take care: {doubt}")
    if repeated := [
        run.cell.length for run in runs if run.attempt and run.attempt.haystack_repeated
    ]:
        warnings.append(
            f"The haystack is too short, and was repeated from {min(repeated):,} tokens."
        )
    trials = len(runs) + len(scores) * len(setup.controls) + len(unjudged(runs))
    finding, qa = with_cause(standings.finding, scores), _qa_summary(runs, setup)
    if qa and qa.counted_apart == qa.questions:
        finding = _ALL_KNOWN
    elif qa and qa.counted_apart:
        apart = count_of(qa.counted_apart, "question")
        finding += f" Counted apart: {apart} that a contestant got right without the passage."
    return NeedleResult(
        run=journal.folder,
        complete=len(journal.finished_trials()) == trials,
        finding=finding,
        warnings=[*warnings, *unscored_warnings(s for s in scores if s.failed)],
        judge=judge_spend(manifest, spends),
        cost=total_of(spend.cost for spend in spends.values()),
        report=None,
        labels=correction.count,
        source=setup.source,
        task="a fixed needle" if setup.own else setup.task,
        lengths=list(setup.lengths),
        depths=list(setup.depths),
        repeats=manifest.sizes["repeats"],
        threshold=setup.threshold,
        contestants=scores,
        ranking=standings.ranking,
        cells=[cell for cell, _ in by_cell(runs)],
        pairs=standings.pairs,
        winner=standings.winner,
        relative=setup.relative,
        chance=setup.chance,
        qa=qa,
        withheld=withheld or None,
    )


def _withheld(runs: list[Run], setup: NeedleSetup, manifest: Manifest) -> str:
    if setup.qa is None:
        return ""
    replies = (
        (run.cell.contestant, setup.question_for(run.cell, manifest.seed), run.attempt.reply.text)
        for run in runs
        if run.attempt and run.attempt.reply
    )
    return why_withheld(setup.qa.scoring, setup.grading, manifest.judge is not None, replies)


def _qa_summary(runs: list[Run], setup: NeedleSetup) -> QaSummary | None:
    if setup.qa is None:
        return None
    apart = {run.cell.item for run in runs if run.is_apart}
    scored = (run.attempt for run in runs if run.status == "scored" and not run.is_apart)
    methods = Counter[str](one.graded.method for one in scored if one and one.graded)
    return QaSummary(setup.qa.scoring.scorers[0], len(setup.items), len(apart), dict(methods))


def _lone_finding(only: NeedleStanding, setup: NeedleSetup) -> str:
    if only.accuracy is None:
        return f"No cell was scored for {only.name}."
    found = f"{only.name} found {only.accuracy:.1%} over {count_of(only.n, 'prompt')}"
    if only.effective_length:
        own = f" of its own score at {setup.lengths[0]:,} tokens" * setup.relative
        kept = f"{setup.threshold:.0%} or more{own}"
        return f"{found}, and {kept} up to {only.effective_length:,} tokens."
    if not setup.relative and only.falls_short(only.by_length[0]):
        return f"{found}, and under {setup.threshold:.0%} even at {setup.lengths[0]:,} tokens."
    return f"{found}."


def _off_length(runs: list[Run]) -> Iterator[tuple[int, int]]:
    """Lengths with the service's counts, where a wrong tokenizer or mixed text set them apart."""
    for run in runs:
        usage = run.attempt.reply.usage if run.attempt and run.attempt.reply else None
        read = usage.input_tokens if usage and run.status == "scored" else 0
        if read and abs(read / run.cell.length - 1) > _FAR_OFF:
            yield run.cell.length, read


def _warnings(score: NeedleStanding, runs: list[Run]) -> Iterator[str]:
    if score.knows_answer:
        yield (
            f"{score.name} gives the answer even without the needle, so its scores do not show "
            "that it read the context. Choose a needle that cannot be guessed."
        )
    yield from partly_known(score.name, runs)
    yield from cut_off_warnings(score.name, score.no_answer_causes, score.n)
    if any(run.attempt and run.attempt.without_system for run in runs):
        yield f"{score.name} does not accept a system prompt, so none was sent."
    if strays := list(_off_length(runs)):
        length, read = max(strays, key=lambda stray: abs(stray[1] / stray[0] - 1))
        yield (
            f"By its own count, {count_of(len(strays), 'prompt')} for {score.name} missed the "
            f"length by over {_FAR_OFF:.0%}, such as {read:,} tokens for {length:,}. "
            "Give that model's own --tokenizer."
        )
    lost = [run.failure for run in runs if run.failure and run.status == "failed"]
    yield from failure_warnings(score.name, lost)
    unread = [run.failure for run in runs if run.failure and run.status == "scored"]
    yield from failure_warnings(f"The judge, on {score.name}", unread)
