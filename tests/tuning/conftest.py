import os

import pytest

from podium.engine.retries import RetryPolicy
from podium.tuning import hosted
from tests.support import fake_tuning


@pytest.fixture
def clues(folder):
    """30 clues from 2001, and 10 from 2012, of which one repeats an earlier clue."""
    os.environ.pop("PODIUM_TUNED_MODELS", None)
    rows = [f"2001-05-01,OLD,$200,Early clue {n},Paris" for n in range(30)]
    rows += [f"2012-05-01,NEW,$200,Late clue {n},Paris" for n in range(9)]
    rows += ["2012-05-01,NEW,$200,EARLY clue 3!,Paris"]
    path = folder / "clues.csv"
    path.write_text("\n".join(["Air Date,Category,Value,Question,Answer", *rows]), encoding="utf-8")
    return path


@pytest.fixture
def service(folder, monkeypatch):
    monkeypatch.setattr(hosted, "FIRST_POLL_S", 0.001)
    monkeypatch.setattr(hosted, "RETRIES", RetryPolicy(attempts=2, first_delay_s=0.001))
    with fake_tuning.running() as server:
        os.environ["OPENAI_BASE_URL"] = server.base_url
        yield server
