import json
from pathlib import Path

import pytest

import podium
from podium.contests.tictactoe.spec import TicTacToeSettings
from podium.engine.reader import read_journal
from podium.errors import InputError
from podium.runs.registry import spec_of
from podium.runs.starting import start
from tests.support.matches import board_in, first_empty, nonsense
from tests.support.runs import command, command_json, query, questions_sent

pytestmark = pytest.mark.usefixtures("folder")
PLAIN = {"openings": "none", "fixed_seats": True}


def play(*models, **options):
    return podium.tictactoe(models, **{"report": False} | options)


def reads_board(request):
    return first_empty("", request.texts[-1]) if board_in(request.texts[-1]) else "OK"


def test_a_stored_playthrough(capsys):
    Path("scripted.py").write_text(
        "replies = iter(['Hmm.', '{row: 4, column: 1}', 'The edge: {ROW: 1, COLUMN: 2}',"
        " '{ROW: 1, COLUMN: 2}', '{ROW: 3, COLUMN: 2}', '{ROW: 2, COLUMN: 1}',"
        " '{ROW: 2, COLUMN: 3}'])\n"
        "def amy(category, clue):\n    return next(replies)\n",
        encoding="utf-8",
    )
    result = play("amy=python/scripted:amy", "bot/perfect", watch=True, openings="none")
    shown = capsys.readouterr().err
    stored = Path(__file__).with_name("playthrough.txt")
    assert shown.strip() == stored.read_text(encoding="utf-8").strip()
    amy = result.contestants[0]
    assert amy.illegal_kinds == {"unreadable": 1, "off_board": 1, "taken": 1}
    assert (amy.losses, amy.forfeits, amy.illegal) == (1, 0, 3)
    rows = result.to_pandas("answers")
    assert list(rows.illegal[:2]) == ["unreadable", "off_board"]
    assert (rows.response[1], rows.parsed_row[1]) == ("{row: 4, column: 1}", 4)
    assert list(rows.row.isna()[:3]) == [True, True, False]
    assert list(rows.grade[rows.missed_block.eq(True)]) == ["optimal"]
    with read_journal(result.run) as journal:
        assert "off the board" in journal.request(rows.call[2]).messages[0].content


@pytest.mark.slow
def test_the_command_sends_fair_prompts_and_reports_every_key(serve):
    server = serve(respond=reads_board, latency_ms=20)
    seats = ["-m", "openai/amy", "-m", "openai/bob", "-m", "bot/perfect"]
    result = command_json("tictactoe", *seats, "--games", 6, "--legal-moves", "--no-report")
    amy, bob, perfect = result["contestants"]
    assert (result["complete"], result["games"], perfect["losses"]) == (True, 18, 0)
    assert perfect["optimal_rate"] == 1 > amy["optimal_rate"] == bob["optimal_rate"]
    assert amy["wins"] + amy["draws"] + amy["losses"] == 12 == 2 * sum(amy["as_x"].values())
    assert (amy["illegal"], amy["tokens_per_move"]) == (0, 5) and amy["seconds_per_move"] >= 0.02
    between = result["cross_table"]["amy"]["bob"]
    assert between == result["cross_table"]["bob"]["amy"]
    assert server.stats.peak_concurrency > 6

    prompts = [request.texts[-1] for request in questions_sent(server)]
    for prompt in prompts:
        board = board_in(prompt)
        marks = [cell for row in board for cell in row]
        assert f"You are {'X' if marks.count('X') == marks.count('O') else 'O'}," in prompt
        free = [f"row {n // 3 + 1}, column {n % 3 + 1}" for n in range(9) if marks[n] == "E"]
        assert f"Your legal moves: {'; '.join(free)}." in prompt
        assert "step by step" in prompt and '"ROW"' in prompt
    assert len({p for p in prompts if sum(row.count("E") for row in board_in(p)) == 7}) == 3


@pytest.mark.parametrize(
    ("policy", "board", "results", "illegal"),
    [
        ("retry", "3x3", (1, 0, 1), 4),
        ("forfeit", "3x3", (1, 0, 1), 1),
        ("skip", "3x3", (0, 2, 0), 40),
        ("skip", "6x7", (0, 2, 0), 40),
    ],
)
def test_nonsense_finishes_under_each_policy(policy, board, results, illegal):
    result = play(nonsense, nonsense, games=2, illegal=policy, board=board)
    assert result.complete and result.winner is None
    for score in result.contestants:
        assert (score.wins, score.draws, score.losses) == results
        assert (score.illegal, score.forfeits, score.optimal_rate) == (illegal, results[2], None)


def test_a_lost_turn_lets_the_other_move_again():
    result = play(nonsense, first_empty, games=1, illegal="skip", **PLAIN)
    assert [(s.wins, s.moves, s.illegal) for s in result.contestants] == [(0, 0, 3), (1, 3, 0)]


def test_twenty_rounds_do_not_cut_a_large_game_short():
    result = play(
        first_empty, first_empty, games=1, illegal="skip", board="8x8", connect=8, **PLAIN
    )
    assert [(score.wins, score.moves) for score in result.contestants] == [(1, 29), (0, 28)]


def test_a_retry_says_what_was_wrong(serve):
    replies = iter(["OK", '{"ROW": 1, "COLUMN": 1}', "pass", '{"ROW": 7, "COLUMN": 1}', "no"])
    server = serve(respond=lambda request: next(replies))
    result = play(first_empty, "openai/amy", games=1, **PLAIN)
    prompts = [request.texts[-1] for request in questions_sent(server)]
    assert len(prompts) == 4 and "refused" not in prompts[0]
    assert (
        "- Row 1, column 1 is already taken.\n- No move could be read from the reply.\n"
        "- Row 7, column 1 is off the board."
    ) in prompts[3]
    assert result.contestants[1].forfeits == 1


def test_a_reply_that_was_cut_off_is_no_move(serve):
    choice = {"message": {"content": '{"ROW": 1, "COLUMN": 1} or'}, "finish_reason": "length"}
    body = json.dumps({"choices": [choice]}).encode()
    head = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
    serve(respond=lambda request: head % len(body) + body)
    result = play("openai/amy", "bot/random", games=1, **PLAIN)
    assert (result.contestants[0].moves, result.contestants[0].cut_off) == (0, 4)
    assert "--max-tokens" in result.warnings[0]


@pytest.mark.parametrize("policy", ["retry", "skip", "forfeit"])
def test_an_outage_is_never_a_forfeit(serve, quick_retries, policy):
    down = [b"HTTP/1.1 503 Unavailable\r\nContent-Length: 0\r\n\r\n"]

    def respond(request):
        return down[0] if down and "You are O" in request.texts[-1] else reads_board(request)

    serve(respond=respond)
    result = play("openai/amy", "bot/perfect", games=4, illegal=policy, out="run")
    amy, perfect = result.contestants
    assert not result.complete and "a call failed" in " ".join(result.warnings)
    assert (amy.illegal, amy.forfeits, perfect.as_x.wins) == (0, 0, 0) and amy.failed >= 2
    down.clear()
    resumed = podium.resume("run", report=False)
    unbroken = play("openai/amy", "bot/perfect", games=4, illegal=policy)
    assert resumed.complete and resumed.cross_table == unbroken.cross_table


def test_a_larger_match_reuses_every_game(serve):
    server = serve(respond=reads_board)
    play("openai/org/amy", "bot/random", games=3, out="run")
    before = set(query(Path("run"), "SELECT key, record FROM trials"))
    grown = play("bot/perfect", "bot/random", "openai/org/amy", games=6, out="run")
    assert before < set(query(Path("run"), "SELECT key, record FROM trials"))
    assert len(questions_sent(server)) == grown.contestants[2].replies
    fresh = play("bot/perfect", "bot/random", "openai/org/amy", games=6)
    assert fresh.cross_table == grown.cross_table
    with pytest.raises(podium.InputError, match="illegal was retry, now skip"):
        play("bot/perfect", "bot/random", "openai/org/amy", games=6, out="run", illegal="skip")


def test_a_clear_lead_names_a_winner_and_bots_make_no_calls():
    result = play("bot/random", "bot/perfect", games=40)
    assert (result.winner, result.tied_with_leader) == ("perfect", [])
    assert result.headline().placings["random"].best_place == 2
    assert query(result.run, "SELECT count(*) FROM calls") == [(0,)]
    even = play("bot/random", "bot/random", games=200)
    assert even.winner is None and len(even.tied_with_leader) == 1


def test_moving_first_is_not_taken_for_skill():
    result = play("bot/random", "bot/random", games=300, **PLAIN)
    assert result.pairs[0].significant and result.winner is None
    assert str(result.contestants[0].as_o) == "0-0-0"


def test_one_game_played_ten_times_is_one_observation():
    result = play(first_empty, nonsense, games=20, openings="none")
    assert (result.contestants[0].wins, result.pairs[0].n, result.winner) == (20, 1, None)
    assert "leave out 18 games" in result.warnings[0]
    assert "that is 2 games played over and over" in result.finding
    assert play(first_empty, nonsense, games=20).winner == "first_empty"


def test_a_sweep_too_short_to_prove_says_what_would(caplog):
    result = play(first_empty, nonsense, games=10)
    assert "no winner with fewer than --games 12" in caplog.text
    assert result.finding.startswith("first_empty leads: it won 10, drew 0 and lost 0")
    assert "about 12 games" in result.finding and result.tables()[1].rows[0][-1] == "too few"
    assert play(first_empty, nonsense, games=12).winner == "first_empty"


def test_the_default_match_of_a_large_field_can_have_a_winner():
    def refuse(category, clue):
        return "No."

    result = play("bot/random", *[refuse] * 7, illegal="forfeit")
    assert (result.winner, result.games) == ("random", 28 * 22)


def test_games_in_one_seat_only_prove_nothing(serve, quick_retries):
    down = b"HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\n\r\n"
    serve(respond=lambda request: down if "You are X" in request.texts[-1] else "Hmm.")
    result = play("openai/amy", "bot/random", games=12, illegal="forfeit")
    assert str(result.contestants[1].as_x) == "6-0-0"
    assert (result.pairs[0].n, result.winner) == (0, None) and "both seats" in result.finding


def test_a_watched_reply_shows_its_end(capsys):
    replies = iter(["", "Let me think. " * 50 + '{"ROW": 9, "COLUMN": 9}', "a", "b"])
    play(lambda category, clue: next(replies), "bot/random", watch=True)
    shown = capsys.readouterr().err
    assert "(an empty reply)" in shown and '{"ROW": 9, "COLUMN": 9}' in shown


def test_connect_four_claims_nothing_about_optimality(serve):
    server = serve(respond=lambda request: '{"COLUMN": 1}')
    result = play("bot/lookahead", "bot/random", "openai/amy", games=8, board="6x7", gravity=True)
    lookahead, chance, amy = result.contestants
    assert result.connect == 4 and lookahead.wins == 16
    assert (lookahead.missed_wins, lookahead.missed_blocks) == (0, 0) and chance.missed_blocks
    assert {score.optimal_rate for score in result.contestants} == {None}
    assert "Optimal" not in str(result.tables()) and amy.illegal == amy.illegal_kinds["taken"] > 0
    prompts = [request.texts[-1] for request in questions_sent(server)]
    assert any("Column 1 is full." in prompt for prompt in prompts)
    assert all(len(board_in(prompt)) == 6 and '"ROW"' not in prompt for prompt in prompts)


def test_your_own_prompt_is_sent_as_written(serve):
    server = serve(respond=reads_board)
    Path("p.txt").write_bytes('\ufeff{mark} v {opponent}\r\n{board}\r\n{"ROW": n} {{x}}'.encode())
    play("openai/amy", "bot/random", games=1, prompt="p.txt", **PLAIN)
    assert questions_sent(server)[0].texts == ('X v O\nE E E\nE E E\nE E E\n{"ROW": n} {x}',)


def test_a_dry_run_counts_full_games_and_calls_nothing(serve):
    server = serve()
    plan = start(
        spec_of("tictactoe"), TicTacToeSettings(models=["openai/amy", "bot/random"], games=4)
    ).plan()
    assert [seat.calls for seat in plan.seats] == [2 * (4 + 3), 0] and not server.requests
    assert "You are X" in plan.first_request.messages[0].content


@pytest.mark.slow
def test_a_real_model_is_constrained_to_legal_moves():
    tiny = "tiny=hf/HuggingFaceTB/SmolLM2-135M-Instruct"
    result = play(tiny, first_empty, games=1, constrained=True, **PLAIN)
    assert [score.constrained for score in result.contestants] == [True, False]
    assert result.contestants[0].illegal == 0 and "Constrained: tiny chose" in result.describe()
    with read_journal(result.run) as journal:
        own, other = (
            journal.request(f"tictactoe/tiny/first_empty/0/turn/{n}/try/0") for n in (3, 2)
        )
    assert len(own.allowed) == 7 and not other.allowed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"board": "6by7"}, "as in 6x7"),
        ({"board": "2x40"}, "from 3 to 15"),
        ({"connect": 4}, "No line of 4 fits on 3x3"),
        ({"gravity": True}, "bot/lookahead"),
        ({"games": 0}, "games"),
        ({"games": 10**9}, "200,000 games"),
        ({"illegal": "ignore"}, "'retry', 'skip' or 'forfeit'"),
        ({"constrained": True}, "needs an hf/ model"),
        ({"watch": True, "games": 2}, "one game"),
        ({"prompt": "no-board.txt"}, "needs {board}"),
        ({"prompt": "typo.txt"}, "cannot use {bord}"),
    ],
)
def test_bad_settings_are_named_before_anything_is_written(options, message):
    Path("no-board.txt").write_text("Play {mark}.", encoding="utf-8")
    Path("typo.txt").write_text("{mark} {bord}", encoding="utf-8")
    with pytest.raises(podium.InputError, match=message):
        play("bot/random", "bot/perfect", **options)
    assert not Path("runs").exists()


def test_one_contestant_is_too_few():
    done = command("tictactoe", "-m", "bot/random")
    assert done.returncode == 2 and "two contestants" in done.stderr


def test_a_seat_keeps_its_own_prompt_when_the_match_is_resumed_or_grown(serve):
    server = serve(respond=reads_board)
    Path("seats").mkdir()
    Path("seats/terse.txt").write_text("Terse. You are {mark}.\n{board}")
    Path("shared.txt").write_text("Shared. You are {mark}.\n{board}")
    Path("seats/podium.yaml").write_text(
        "contestants:\n"
        "- {model: openai/amy, prompt: terse.txt}\n"
        "- openai/bob\n"
        "- {model: bot/random, prompt: terse.txt}\n"
    )
    options = {"config": "seats/podium.yaml", "prompt": "shared.txt", "out": "run"}
    result = play(games=2, **options)
    assert result.own_prompts == ["amy"] and "of its own: amy." in result.describe()
    assert "random is a bot, so its `prompt` is not used." in result.warnings
    play(games=4, **options)
    sent = {(one.body["model"], one.texts[-1].split(".")[0]) for one in questions_sent(server)}
    assert sent == {("amy", "Terse"), ("bob", "Shared")}

    Path("seats/terse.txt").write_text("Other. You are {mark}.\n{board}")
    calls = len(questions_sent(server))
    assert podium.resume("run", report=False).complete and len(questions_sent(server)) == calls
    with pytest.raises(InputError, match="seat amy: prompt was"):
        play(games=4, **options)
    Path("seats/terse.txt").write_text("You are {mark}.")
    with pytest.raises(InputError, match=r"amy's prompt terse.txt: The prompt needs \{board\}"):
        play(games=4, **options)
