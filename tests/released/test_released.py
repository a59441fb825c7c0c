"""What a program or a stored run of the first release relies on is still there."""

import json
import shlex
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

import podium
from tests.released import record
from tests.stored.make import serving
from tests.support.in_process import podium_command

RELEASED = json.loads((record.FOLDER / "first.json").read_bytes())


@pytest.fixture
def server(folder):
    record.write_inputs()
    with serving() as running:
        yield running


def test_every_flag():
    now = record.flags_by_command()
    gone = {name: set(flags.split()) - set(now[name]) for name, flags in RELEASED["flags"].items()}
    assert sum(len(flags.split()) for flags in RELEASED["flags"].values()) > 250
    assert not any(gone.values()), gone


@pytest.mark.parametrize("name", RELEASED["functions"])
def test_every_python_keyword(name):
    then, now = RELEASED["functions"][name], record.parameters_of(getattr(podium, name))
    assert now["positional"] == then["positional"]
    assert set(then["keywords"]) <= set(now["keywords"])


@pytest.mark.slow
def test_every_json_key(server):
    now = {}
    for name, words in record.RUNS.items():
        now.setdefault(words.split()[0], set()).update(record.keys_in(record.play(name)))
    for words in record.OTHER_COMMANDS:
        now[words] = record.keys_in(podium_command(*words.split(), "--json").json)
    gone = {words: set(keys.split("|")) - now[words] for words, keys in RELEASED["keys"].items()}
    assert not any(gone.values()), gone


@pytest.mark.slow
@pytest.mark.parametrize("name", RELEASED["runs"])
def test_requests_keep_their_hashes_and_the_first_command_continues_a_run(server, name):
    if "quiz" in shlex.split(record.RUNS[name])[1:]:
        record.play("quiz")
        # A grading's hash covers its source's verdicts, which that release worded in this way.
        with closing(sqlite3.connect("quiz/journal.sqlite")) as journal, journal:
            journal.execute(
                "UPDATE trials SET record = json_replace(record, '$.verdict.reason', "
                "iif(score, 'same as the reference', 'does not give the reference'))"
            )
    record.play(name)
    if "--preset" in record.RUNS[name]:
        # A new run is worded otherwise, so this is one that the release began.
        with closing(sqlite3.connect(f"{name}/journal.sqlite")) as journal, journal:
            manifest = RELEASED["runs"][name]["manifest"]
            journal.execute("UPDATE meta SET value = ? WHERE key = 'manifest'", (manifest,))
            journal.executescript("DELETE FROM trials; DELETE FROM calls")
        record.play(name)
    assert record.hash_of_calls(name) == RELEASED["runs"][name]["calls"]

    server.requests.clear()
    for again in (lambda: record.play(name), lambda: podium.resume(name, report=False).to_dict()):
        with closing(sqlite3.connect(f"{name}/journal.sqlite")) as journal, journal:
            manifest = RELEASED["runs"][name]["manifest"]
            journal.execute("UPDATE meta SET value = ? WHERE key = 'manifest'", (manifest,))
            journal.execute("DELETE FROM trials")
        assert again()["complete"]
    assert server.requests == []


@pytest.mark.slow
def test_a_stored_tour_is_reported_resumed_and_continued(folder):
    """It was interrupted after its quiz, and names a module and a file that have moved."""
    with tarfile.open(record.FOLDER / "first_tour.tar.xz") as archive:
        archive.extractall(filter="data")
    assert podium_command("report", "tour/quiz", "--json").json["winner"] == "Scholar (simulated)"
    calls = record.hash_of_calls("tour/quiz")
    assert podium_command("resume", "tour/quiz", "--no-report", "--json").json["complete"]
    assert podium_command("resume", "tour", "--no-report", "--json").json["complete"]
    assert podium_command("tour", "--out", "tour", "--json").json["complete"]
    assert record.hash_of_calls("tour/quiz") == calls and Path("tour/rank").is_dir()
    podium.quiz(models=["python/podium.api.tour:scholar"], n=1, report=False)
