"""Counts what a run has spent, and says when that is enough."""

from podium.engine.contestant import Contestant
from podium.engine.progress import Progress
from podium.errors import Cause
from podium.records import Failure, Reply


class Budget:
    """`limit` is in dollars and covers the whole run, earlier processes included."""

    def __init__(self, limit: float | None, progress: Progress) -> None:
        self.limit = limit
        self._progress = progress
        self._blind: Failure | None = None

    @property
    def spent(self) -> float:
        return self._progress.spent

    def charge(self, seat: Contestant, reply: Reply) -> float | None:
        cost = seat.price.cost(reply.usage) if seat.price else None
        if cost is not None:
            self._progress.spent += cost
        elif self.limit is not None:
            self._blind = Failure(
                Cause.BUDGET, f"{seat.name} reports no token counts, so no budget can be kept."
            )
        return cost

    def obstacle(self, seat: Contestant) -> Failure | None:
        """Why this seat may start no call. Free calls are always allowed."""
        if self.limit is None or (seat.price and seat.price.is_free):
            return None
        return self._blind or (self.reached() if self.spent >= self.limit else None)

    def affords(self, dollars: float) -> bool:
        return self.limit is None or (not self._blind and self.spent + dollars <= self.limit)

    def reached(self) -> Failure:
        return self._blind or Failure(Cause.BUDGET, f"The budget of ${self.limit:g} is used up.")
