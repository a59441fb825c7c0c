"""Works out a duel's result from its stored records."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean, median

from podium.contests.duel.play import MOST_PEERS
from podium.contests.duel.records import PEERS, Slot
from podium.contests.duel.result import DuelJudge, DuelResult
from podium.contests.duel.verdicts import Verdicts
from podium.engine.cost import mean_cost
from podium.engine.manifest import Manifest
from podium.engine.reader import JournalReader
from podium.engine.spend import Spend, Tokens, spend_by_seat
from podium.records import content_id
from podium.report.cautions import Replies, group_warnings, with_cause
from podium.report.result import cut_off_warnings, failure_warnings, total_of
from podium.scoring.bouts.result import BoutStanding
from podium.scoring.bouts.standings import BoutBoard
from podium.scoring.cascade import no_answer_cause
from podium.scoring.decision import Upkeep
from podium.scoring.labels.correction import NO_CORRECTION, Correction
from podium.scoring.racing import RaceOutcome, doubtful_in
from podium.stats.baseline import BaselineRace
from podium.stats.bouts import Bout
from podium.stats.race import Race
from podium.stats.tally import groups_of

# A coin would flip this often.
_MOST_FLIPS = 0.5


def summarize(
    journal: JournalReader, manifest: Manifest, correction: Correction = NO_CORRECTION
) -> DuelResult:
    stored, spends = Verdicts(journal, manifest), spend_by_seat(journal, manifest)
    setup, course = stored.setup, stored.schedule.course
    asked = {
        name: [*dict.fromkeys(s.question for s in stored.due if name in s[1:])]
        for name in setup.names
    }
    prompts = dict.fromkeys(slot.question for slot in stored.due)
    # A prompt that is not reached yet, or that nobody could answer, favours nobody.
    tried = {slot.question for slot in stored.due if slot.key in stored.trials}
    replied = tried & {question for question, _ in stored.replies}
    groups = groups_of(stored.questions[key] for key in prompts)
    bouts = BoutBoard(
        setup.names,
        [_bout(slot, stored) for slot in stored.due],
        groups,
        manifest.seed,
        correction,
        is_balanced=True,
        only_against=setup.baseline.name if setup.baseline else None,
        stopped_early=bool(course),
        void={*map(content_id, prompts)} - {content_id(key) for key in replied},
    )
    seats = [_with_calls(one, asked[one.name], stored, spends) for one in bouts.seats()]
    judge, standings, outcome = _judge(stored, manifest, spends), bouts.board.standings(), None
    cost = total_of(spend.cost for spend in spends.values())
    if course:
        outcome = _outcome(course.race, stored, standings.ranking, seats, asked, cost)
        if not correction.shifts:
            finding = outcome.finding("prompt") + bouts.board.basis()
            standings = outcome.standings(standings, finding)
    upkeep = {
        one.name: Upkeep(
            mean_cost(
                [
                    stored.costs[key, one.name]
                    for key in asked[one.name]
                    if (key, one.name) in stored.costs
                ]
            ),
            one.latency,
        )
        for one in seats
    }
    raced = course.race.verdicts if course and isinstance(course.race, BaselineRace) else None
    doubt = (
        "No winner: the judge changed its verdict with the order for "
        f"{judge.flips or 0:.0%} of the "
        "pairs, so it cannot tell these replies apart. Try another judge."
    ) * ((judge.flips or 0) > _MOST_FLIPS)
    standings, withheld, decision = bouts.conclude(standings, setup.baseline, upkeep, raced, doubt)
    replies = [Replies(one.name, len(asked[one.name]), one.no_answer_causes) for one in seats]
    return DuelResult(
        run=journal.folder,
        complete=stored.is_complete,
        finding=with_cause(standings.finding, replies) + (outcome.savings() if outcome else ""),
        warnings=[
            *(
                text
                for one in replies
                for text in cut_off_warnings(one.name, one.no_answer_causes, one.n)
            ),
            *_failure_warnings(stored),
            *group_warnings(groups, bouts.board.tallies),
        ],
        judge=judge,
        cost=cost,
        report=None,
        labels=correction.count,
        source=setup.source,
        prompts=len(prompts),
        contestants=seats,
        ranking=standings.ranking,
        pairs=standings.pairs,
        winner=standings.winner,
        withheld=withheld,
        decision=decision,
        race=outcome,
        is_given=setup.is_given,
    )


def _bout(slot: Slot, stored: Verdicts) -> Bout:
    first, second = (len(text or "") for text in stored.texts(slot))
    lengths = (first, second) if stored.at(slot.key).votes else None
    return Bout(content_id(slot.question), slot.a, slot.b, stored.points(slot), lengths)


def _with_calls(
    seat: BoutStanding,
    asked: Sequence[str],
    stored: Verdicts,
    spends: Mapping[tuple[str, str], Spend],
) -> BoutStanding:
    replies = [reply for key in asked if (reply := stored.replies.get((key, seat.name)))]
    latencies = [reply.latency for reply in replies if reply.latency is not None]
    causes = Counter(filter(None, map(no_answer_cause, replies)))
    spend = Spend(cost=None) if stored.setup.is_given else spends["contestant", seat.name]
    return replace(
        seat,
        no_answer_causes=dict(sorted(causes.items())),
        latency=median(latencies) if latencies else None,
        tokens=spend.tokens,
        cost=spend.cost,
        local=spend.local,
    )


def _judge(
    stored: Verdicts, manifest: Manifest, spends: Mapping[tuple[str, str], Spend]
) -> DuelJudge:
    for_first, for_longer, flips = [], [], []
    for slot in stored.due:
        first, second = (len(text or "") for text in stored.texts(slot))
        for vote in stored.at(slot.key).votes:
            flips.append(vote.flips)
            for look, excess in ((vote.forward, first - second), (vote.backward, second - first)):
                if look.side != "tie":
                    for_first.append(look.side == "a")
                    for_longer += [(look.side == "a") == (excess > 0)] * bool(excess)
    own = [spend for (role, _), spend in spends.items() if role == "judge"]
    return DuelJudge(
        manifest.judge.name if manifest.judge else PEERS,
        sum(spend.calls for spend in own),
        Tokens.total(spend.tokens for spend in own),
        total_of(spend.cost for spend in own),
        bool(own) and all(spend.local for spend in own),
        fmean(for_first) if for_first else None,
        fmean(for_longer) if for_longer else None,
        fmean(flips) if flips else None,
        stored.weights,
    )


def _outcome(
    race: Race,
    stored: Verdicts,
    ranking: Sequence[str],
    seats: Sequence[BoutStanding],
    asked: Mapping[str, Sequence[str]],
    cost: float | None,
) -> RaceOutcome:
    setup = stored.setup
    judges = min(MOST_PEERS, len(setup.names) - 2) if setup.by_peers else 1

    def calls_for(slots: Sequence[Slot]) -> int:
        replies = {(slot.question, name) for slot in slots for name in slot[1:]}
        return 2 * judges * len(slots) + len(replies) * (not setup.is_given)

    calls = calls_for(stored.due)
    saved = max(0, calls_for(stored.schedule.whole()) - calls) if race.ending else 0
    return RaceOutcome(
        ending=race.ending,
        margin=race.margin,
        left=[name for name in ranking if name in race.running],
        unscored=[one.name for one in seats if one.name in race.running and not one.n],
        asked={name: len(own) for name, own in asked.items()},
        beaten_by=race.beaten_by,
        doubtful=doubtful_in(race, [one.name for one in seats if one.failed]),
        unused={},
        calls=calls,
        calls_saved=saved,
        cost_saved=None if cost is None else cost * saved / calls,
    )


def _failure_warnings(stored: Verdicts) -> Iterator[str]:
    failures = defaultdict(list)
    for trial in filter(None, (stored.trials.get(slot.key) for slot in stored.due)):
        if trial.failure:
            failures[stored.at(trial.key).blame].append(trial.failure)
    for whose, own in failures.items():
        yield from failure_warnings(whose, own, "pair")
