"""Nothing assumes a UTF-8 locale, or a module that only POSIX has."""

import ast
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import podium
from tests.support import every_contest
from tests.support.every_contest import CATEGORY, CONTESTS, NAMES, words_for
from tests.support.fake_embeddings import Embeddings
from tests.support.in_process import podium_command

ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
SOURCE = Path(podium.__file__).parent
POSIX_ONLY = {
    *("fcntl", "grp", "posix", "pty", "pwd", "resource", "termios", "tty", "os.fork", "os.getuid"),
    *("os.killpg", "os.uname", "os.getloadavg", "os.O_DIRECTORY", "signal.SIGKILL", "signal.alarm"),
    *("signal.SIGHUP", "signal.SIGPIPE", "signal.SIGALRM", "socket.AF_UNIX", "mmap.PROT_READ"),
}
# One process for many commands, since starting one costs more than most of them do.
# It leaves out `main`, so that the library is tested in this locale whatever `main` does about it.
SCRIPT = """
import json, sys
from podium.cli import run_command, show_notices
sys.stdout.reconfigure(errors="backslashreplace")
show_notices()
for words in json.loads(sys.argv[1]):
    sys.argv = ["podium", *words]
    try:
        run_command()
    except SystemExit as ending:
        assert not ending.code, words
"""


def in_ascii_locale(*arguments, **variables):
    done = subprocess.run(
        [sys.executable, "-X", "warn_default_encoding", *arguments],
        env=os.environ | ASCII_LOCALE | variables,
        capture_output=True,
    )
    errors = done.stderr.decode(errors="replace")
    assert done.returncode == 0, errors
    assert "Traceback" not in errors
    ours = [line for line in errors.splitlines() if str(SOURCE) in line]
    assert not [line for line in ours if "EncodingWarning" in line]
    return done.stdout


@pytest.fixture
def server(serve, folder):
    every_contest.write_inputs(folder)
    server = serve(respond=every_contest.respond)
    Embeddings().attach(server)
    return server


@pytest.mark.slow
def test_every_command_keeps_text_that_the_locale_lacks(server, folder):
    (folder / ".env").write_text("# clé\nNOTE=plain\n", encoding="utf-8")
    (folder / "prompt.txt").write_text("Répondez 答: {question}", encoding="utf-8")
    commands = [
        *([*words_for(contest), "--out", contest] for contest in CONTESTS),
        ["quiz", "clues.csv", "--prompt", "prompt.txt", "-n", "3", "--no-report"],
        ["quiz", "clues.csv", "--dry-run"],
        ["questions", "clues.csv"],
        ["check"],
        ["resume", "quiz"],
        ["judge", "quiz", "--no-report"],
        ["rank", "quiz", "--suggest", "3", "--no-report"],
        ["stats", "jeopardy"],
        ["report", *CONTESTS],
        ["export", "tictactoe", "--format", "csv", "--format", "jsonl"],
        ["index", "clues.csv", "--embedder", "openai/words", "--out", "index"],
        ["search", "index", "3000"],
        ["tune", "clues.csv", "--export", "examples.jsonl"],
    ]
    shown = in_ascii_locale("-c", SCRIPT, json.dumps(commands))
    assert rb"Zo\xeb" in shown
    assert any("Répondez 答: What is" in request.texts[-1] for request in server.requests)
    for name in (
        *(f"{contest}/report.html" for contest in CONTESTS[:4]),
        *("scorecard.html", "jeopardy/games/0.json", "jeopardy/stats.csv"),
        "tictactoe/export/answers.csv",
    ):
        text = (folder / name).read_text(encoding="utf-8")
        assert all(seat in text for seat in NAMES.values()), name
    examples = (folder / "examples.jsonl").read_bytes().splitlines()
    assert CATEGORY in str(json.loads(examples[0]))


@pytest.mark.slow
def test_files_may_have_names_that_the_locale_lacks(server, folder):
    (folder / "données").mkdir()
    every_contest.write_inputs(folder / "données")
    (folder / "données" / "clues.csv").rename("données/問.csv")
    words = ["quiz", "données/問.csv", "--config", "données/podium.yaml", "--out", "résultat"]
    in_ascii_locale("-m", "podium", *words)
    result = json.loads(in_ascii_locale("-m", "podium", "resume", "résultat", "--json"))
    assert [seat["name"] for seat in result["contestants"]] == list(NAMES.values())
    assert "問.csv" in (folder / "résultat" / "report.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_words_on_the_command_line_may_be_ones_that_the_locale_lacks(server):
    words = ["quiz", "clues.csv", "-m", "Zoë", "-m", "Éva=openai/li", "--system", "Répondez."]
    words += ["--category", f"{CATEGORY} 1", "--no-report", "--json"]
    result = json.loads(in_ascii_locale("-m", "podium", *words))
    assert [(seat["name"], seat["n"]) for seat in result["contestants"]] == [("Zoë", 5), ("Éva", 5)]
    assert server.requests[-1].texts[0] == "Répondez."


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems allow only Unicode names.")
def test_a_folder_may_have_a_name_that_is_not_utf_8(server, folder, monkeypatch):
    here = folder / os.fsdecode(b"donn\xe9es")
    here.mkdir()
    monkeypatch.chdir(here)
    every_contest.write_inputs(here, contests={"quiz": {"file": "clues.csv", "n": 3}})
    for words in (["quiz", "clues.csv", "-n", 3], ["run"]):
        podium_command(*words, "--out", words[0], "--no-report")
        again = ["resume", words[0], "--config", "podium.yaml", "--no-report", "--json"]
        assert podium_command(*again).json["complete"]


@pytest.mark.slow
def test_a_windows_pipe_gets_what_its_code_page_has(server):
    words = ["quiz", "clues.csv", "--no-report"]
    shown = in_ascii_locale("-m", "podium", *words, PYTHONIOENCODING="cp1252").decode("cp1252")
    assert "Zoë" in shown
    assert r"\u674e" in shown


@pytest.mark.slow
def test_no_module_needs_posix():
    used = set()
    # Only --score code runs these, and on Windows it refuses first.
    exempt = {SOURCE / "scoring/code" / name for name in ("runner.py", "sandbox.py")}
    # This one asks for its signal on Linux alone.
    exempt.add(SOURCE / "models/llamacpp/keeper.py")
    for file in set(SOURCE.rglob("*.py")) - exempt:
        for node in ast.walk(ast.parse(file.read_bytes())):
            match node:
                case ast.Import(names):
                    used |= {alias.name for alias in names}
                case ast.ImportFrom(module, names):
                    used |= {module, *(f"{module}.{alias.name}" for alias in names)}
                case ast.Attribute(ast.Name(owner), name):
                    used.add(f"{owner}.{name}")
    assert "os.environ" in used
    assert used.isdisjoint(POSIX_ONLY)
