"""Uses the Podium that is installed beside this Python, from the current folder."""

import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
import urllib.request
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(Path("helpers").resolve()), str(CHECKOUT)]

from tests.contests.compare import logs  # noqa: E402
from tests.stored import make as stored  # noqa: E402
from tests.support import every_contest, fake_openai, fake_tuning, scripted  # noqa: E402

DEMO = [f"{size}=hf/HuggingFaceTB/SmolLM2-{size}-Instruct" for size in ("135M", "360M")]
SHORTER = "def shorter(question, a, b): return 'A' if len(a) < len(b) else 'B'"
PROGRAM = Path(sys.executable).with_name("podium")
commands_run = set()


def podium(*words):
    commands_run.add(words[0])
    print("podium", *words, flush=True)
    done = subprocess.run([PROGRAM, *map(str, words), "--json"], stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def check_page(path, *names):
    page = Path(path).read_text(encoding="utf-8")
    assert all(word in page for word in ("<style", "</html>", *names)), f"{path} is not whole"


def check_package(*, local):
    installed = Path(importlib.util.find_spec("podium").origin).parent
    assert installed.is_relative_to(sys.prefix), f"Podium came from {installed}"
    assert bool(importlib.util.find_spec("torch")) == local, "torch belongs to [local] alone"
    listing = ["git", "-C", CHECKOUT / "src/podium", "ls-files", "-z"]
    tracked = subprocess.check_output(listing, text=True).split("\0")[:-1]
    missing = [name for name in tracked if not (installed / name).is_file()]
    assert tracked and not missing, f"Tracked, but not installed: {missing}"


def check_offline():
    tour = podium("tour", "--out", "tour")
    assert len(tour["contests"]) == 5 and tour["complete"], tour
    check_page(tour["report"], "scholar")
    # With no file, it needs the starter questions from the package.
    game = podium("jeopardy", "--mock", "--out", "game")
    (played,) = game["games"]
    check_page(game["report"], "<svg", *played["scores"])
    check_page(Path(played["log"]).with_suffix(".replay.html"), "<script", *played["scores"])
    assert len(podium("stats", "game")["contestants"]) == len(played["scores"])


def check_examples():
    shutil.copytree(CHECKOUT / "examples", Path(), dirs_exist_ok=True)
    Path("schema.json").write_text('{"required": ["total"]}', encoding="utf-8")
    models = ["-m", "A=python/app.py:careful", "-m", "B=python/app.py:chatty"]
    checks = ["--schema", "schema.json", "--check", "regex:total"]
    result = podium("eval", "invoices.jsonl", "--prompt", "v2.txt", *models, *checks)
    assert [seat["score"] == 1 for seat in result["contestants"]] == [True, False], result
    check_page(result["report"], "field: total")


def check_contests():
    every_contest.write_inputs(Path(), contests={"quiz": {"file": "clues.csv"}, "tictactoe": {}})
    names = list(every_contest.NAMES.values())
    assert podium("check")["ok"]
    assert len(podium("questions", "clues.csv")["questions"]) == 35
    quiz = podium("quiz", "clues.csv", "--out", "quiz")
    assert quiz["ranking"] == names, quiz
    check_page(quiz["report"], "<svg", *names)
    for contest in ("needle", "tictactoe"):
        check_page(podium(*every_contest.words_for(contest), "--out", contest)["report"], *names)
    check_page(podium("run", "--out", "all")["report"], *names)

    assert podium("resume", "quiz")["complete"]
    check_page(podium("judge", "quiz", "--out", "judged")["report"], *names)
    ranked = podium("rank", "quiz", "--out", "rank")
    assert ranked["ranking"][-1] == names[-1], ranked["ranking"]
    check_page(ranked["report"], "<svg", *names)
    check_page(podium("report", "quiz", "needle", "rank")["report"], "Scorecard", *names)
    exported = podium("export", "quiz", "--format", "csv", "--format", "parquet")["files"]
    assert all(Path(file).stat().st_size for file in exported)
    files = [
        logs.save(f"{n}.eval", logs.inspect_log(n, own))
        for n, own in (("a", logs.STRONG), ("b", logs.WEAK))
    ]
    compared = podium("compare", *files, "--baseline", "a", "--junit", "junit.xml")
    assert compared["winner"] == "a", compared
    check_page(compared["report"], "<svg", "Who can replace a?")


def check_duel_and_labels():
    duel = podium("duel", "quiz", "--judge", "python/judges.py:shorter", "--out", "duel")
    check_page(duel["report"], "<svg", "Is the judge fair?")
    sheet = Path(podium("label", "duel", "--export", "sheet.csv", "-n", "10")["sheet"])
    sheet.write_bytes(sheet.read_bytes().replace(b",\r\n", b",tie\r\n"))
    assert podium("label", "duel", "--import", sheet)["labels"]["given"] == 10


def check_view():
    commands_run.add("view")
    with subprocess.Popen([PROGRAM, "view", "all", "--no-open"], stdout=subprocess.PIPE) as view:
        try:
            serving = next(line for line in view.stdout if line.startswith(b"Serving"))
            address = serving.split()[1].decode()
            with urllib.request.urlopen(address, timeout=60) as response:
                assert "tictactoe" in response.read().decode()
        finally:
            view.terminate()


def check_index_and_tuning():
    with stored.serving():
        podium("index", "clues.csv", "--embedder", "openai/words", "--out", "clues.index")
        assert "3000 plus 2" in podium(*stored.SEARCH)["results"][0]["text"]
    with fake_tuning.running() as service:
        os.environ["OPENAI_BASE_URL"] = service.base_url
        tuned = podium("tune", "clues.csv", "-m", "openai/base", "--name", "amy", "-n", "10")
    check_page(tuned["report"], "amy")


def check_every_command_ran():
    usage = subprocess.check_output([PROGRAM, "--help"], text=True).partition("Commands:")[2]
    known = set(re.findall(r"(?m)^  (\w+)", usage))
    assert known == commands_run, f"Not tried: {known ^ commands_run}"


def check_bedrock_takes_a_schema():
    """boto3 refuses a field that its copy of the service's description lacks."""
    with scripted.scripted_server() as server:
        message = {"role": "assistant", "content": [{"text": '{"correct": true}'}]}
        server.script = scripted.json_response(
            {"output": {"message": message}, "stopReason": "end_turn"}
        )
        os.environ.update(
            BEDROCK_BASE_URL=server.url, BEDROCK_API_KEY="key", AWS_REGION="us-east-1"
        )
        judge = {"model": "bedrock/m", "params": {"stream": False}}
        Path("bedrock.yaml").write_text(json.dumps({"judge": judge}), encoding="utf-8")
        podium("judge", "quiz", "--config", "bedrock.yaml", "--judge-all", "--out", "bedrock")
    assert "outputConfig" in server.received[-1].body


def check_demo():
    task = "tickets.csv", "--prompt", "queues.txt", "--shots", "4"
    demo = podium("eval", *task, *(word for seat in DEMO for word in ("-m", seat)), "--out", "demo")
    assert all(seat["correct"] and not seat["failed"] for seat in demo["contestants"]), demo
    check_page(demo["report"], "<svg", "135M", "360M")


if __name__ == "__main__":
    local = "--local" in sys.argv
    check_package(local=local)
    os.environ.update(OPENAI_API_KEY="", AWS_EC2_METADATA_DISABLED="true")
    os.environ["no_proxy"] = f"{os.environ.get('no_proxy', '')},127.0.0.1".lstrip(",")
    check_offline()
    check_examples()
    with fake_openai.running(fake_openai.Config(respond=every_contest.respond)) as server:
        os.environ["OPENAI_BASE_URL"] = server.base_url
        check_contests()
    Path("judges.py").write_text(SHORTER, encoding="utf-8")
    check_duel_and_labels()
    check_view()
    check_index_and_tuning()
    check_every_command_ran()
    if "--lowest" in sys.argv:
        check_bedrock_takes_a_schema()
    if local:
        check_demo()
    print("The install works.")
