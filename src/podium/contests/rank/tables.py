"""Each model's part of a ranking, and the tables of them for the terminal and the page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from podium.contests.rank.methods import METHODS, RankMethod
from podium.contests.rank.setup import Recovery, Scenario, Sweep
from podium.engine.spend import Tokens
from podium.report.figures import MISSING, percent
from podium.report.tables import Table, table_of
from podium.stats.rankings import RBO_PERSISTENCE


@dataclass(frozen=True)
class RankStanding:
    name: str
    # From 1. None if the model has too few replies to be ranked.
    rank: int | None = None
    score: float | None = None
    # The best and the worst rank that resampling makes plausible.
    rank_range: tuple[int, int] | None = None
    # The share of the resamples in which it came first.
    first_share: float | None = None
    # Its mean agreement with the others.
    agreement: float | None = None
    true_score: float | None = None
    true_rank: int | None = None
    no_answer: int = 0
    failed: int = 0
    tokens: Tokens | None = None
    cost: float | None = 0.0
    local: bool = False


SCORE_NAMES: dict[RankMethod, str] = {
    "latent": "Estimated accuracy",
    "full": "Reputation",
    "greedy": "Rank",
    "majority": "With the majority",
}
SETTING_NAMES = {
    "models": "Models",
    "accuracy": "Best model's accuracy",
    "prompts": "Prompts",
    "options": "Options",
    "noise": "Evaluator noise",
}
_SCORE_NOTES: dict[RankMethod | None, str] = {
    "latent": "Accuracy is inferred from agreement: go by its order more than by its level.",
    "full": "Reputation is the share of the models that one beats or ties.",
}


def ranking_table(
    scores: Sequence[RankStanding], method: RankMethod | None, resamples: int
) -> Table:
    columns: dict[str, Callable[[RankStanding], str]] = {
        "Model": lambda s: s.name,
        "Rank": lambda s: str(s.rank or MISSING),
    }
    notes = [_SCORE_NOTES[method]] if method in _SCORE_NOTES else []
    if resamples:
        columns["95% range"] = lambda s: places(s.rank_range)
        columns["Came first"] = lambda s: MISSING if s.rank is None else f"{s.first_share:.0%}"
        notes.append(
            f"Ranges come from {resamples:,} resamples of the rows. They show chance, "
            "but not mistakes that the models share."
        )
    if method and method != "greedy":
        columns[SCORE_NAMES[method]] = lambda s: percent(s.score)
    if any(s.true_rank for s in scores):
        columns["True rank"] = lambda s: str(s.true_rank or MISSING)
    if any(s.no_answer for s in scores):
        columns["No answer"] = lambda s: f"{s.no_answer:,}"
    if any(s.failed for s in scores):
        columns["Failed"] = lambda s: f"{s.failed:,}"
    return table_of("Who ranks where?", scores, columns, notes)


def places(rank_range: tuple[int, int] | None) -> str:
    return "-".join(map(str, dict.fromkeys(rank_range or [MISSING])))


def truth_table(found: Recovery) -> Table:
    return table_of(
        "How close is it to the truth?",
        [found],
        {
            "Truth": lambda r: r.source,
            "Kendall's tau": lambda r: MISSING if r.kendall_tau is None else f"{r.kendall_tau:.3f}",
            "RBO": lambda r: f"{r.rbo:.3f}",
            f"MAP@{found.k}": lambda r: f"{r.map_at_k:.3f}",
            "Best found": lambda r: "yes" if r.best_found else "no",
        },
        [f"1 is the true order. RBO is extrapolated, with p = {RBO_PERSISTENCE}."],
    )


def simulation_table(sweeps: Sequence[Sweep], usual: Scenario, trials: int) -> Table:
    def taus(sweep: Sweep, at: int) -> list[str]:
        return [f"{t[at]:.2f}" if (t := sweep.kendall_tau.get(m)) else MISSING for m in METHODS]

    rows = [
        [f"{SETTING_NAMES[sweep.setting]}: {value:g}", *taus(sweep, at)]
        for sweep in sweeps
        for at, value in enumerate(sweep.values)
    ]
    if usual != Scenario():
        own = sweeps[0].values.index(getattr(usual, sweeps[0].setting))
        rows.insert(0, ["Your numbers", *taus(sweeps[0], own)])
    note = (
        f"Mean Kendall's tau over {trials:,} trials: 1 is the true order, -1 its reverse. One "
        f"setting varies at a time from {usual.models} models, {usual.prompts} prompts, "
        f"{usual.options} options and a best accuracy of {usual.accuracy:g}. The worst model has "
        f"{usual.shares[0]:.3g} times the best one's accuracy."
    )
    if len(usual.shares) > 2:
        note += " Where a setting changes the models, their accuracies keep the spread of yours."
    return Table("When does each method find the order?", ["Setting", *METHODS], rows, [note])
