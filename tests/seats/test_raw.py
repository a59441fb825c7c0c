"""Raw seats, against a scripted server."""

import json
import os

import ollama
import pytest
from openai.types.completion_create_params import CompletionCreateParamsStreaming

import podium
from podium.engine.caller import identify
from podium.engine.seat import Seat
from podium.errors import InputError
from podium.models.bare import NEXT_TURN
from podium.models.endpoint import find_endpoint
from podium.models.openai import OpenAIModel
from tests.support.adapters import PIXEL, ask
from tests.support.dialects import DIALECTS, conforming
from tests.support.in_process import podium_command
from tests.support.runs import add
from tests.support.scripted import Response, json_response, scripted_server

QUESTION = "What is 0 plus 1?"


def completion(finish="stop", **more):
    chunks = [
        {"choices": [{"index": 0, "text": " ", "finish_reason": None}]},
        {"choices": [{"index": 0, "text": "1", "finish_reason": finish}], **more},
        {"choices": [], "usage": {"prompt_tokens": 30, "completion_tokens": 2}},
    ]
    events = [f"data: {json.dumps(chunk)}\n\n".encode() for chunk in chunks]
    return Response([*events, b"data: [DONE]\n\n"], content_type="text/event-stream")


@pytest.fixture
def server(sums, folder):
    sums(1)
    (folder / "qa.txt").write_text("Q: {question}\nA:")
    replies = {
        "/v1/completions": completion(),
        "/v1/chat/completions": DIALECTS["openai"].reply("1"),
        "/api/generate": json_response({"response": " 1", "done": True, "eval_count": 2}),
    }
    with scripted_server() as running:
        running.script = lambda received: replies[received.path]
        os.environ.update(OPENAI_BASE_URL=f"{running.url}/v1", OLLAMA_HOST=running.url)
        yield running


def quiz(*flags, expect=0):
    return podium_command("quiz", "sums.csv", "--no-report", "--json", *flags, expect=expect)


def test_a_template_goes_to_the_completion_route_as_it_is(server, caplog):
    done = quiz("-m", "openai/base", "--raw", "--prompt", "qa.txt")
    assert done.json["contestants"][0]["score"] == 1
    assert {sent.path for sent in server.received} == {"/v1/completions"}
    assert conforming(CompletionCreateParamsStreaming, server.received[-1].body) == {
        "model": "base",
        "prompt": f"Q: {QUESTION}\nA:",
        "max_tokens": 1024,
        "stream": True,
        "stream_options": {"include_usage": True},
    }
    assert "No `stop` is set for base" in caplog.text


def test_ollama_is_told_to_leave_out_its_template_and_to_cut_nothing(server, caplog):
    seat = {"model": "ollama/base", "raw": True, "system": "Sums.", "params": {"stop": "\n"}}
    result = podium.quiz("sums.csv", seat, prompt="qa.txt", max_tokens=5, report=False)
    assert result.contestants[0].score == 1
    body = server.received[-1].body
    assert (body.pop("truncate"), body.pop("shift")) == (False, False)
    conforming(ollama._types.GenerateRequest, body)
    assert (body["prompt"], body["raw"]) == (f"Sums.\n\nQ: {QUESTION}\nA:", True)
    assert (body["options"]["stop"], body["options"]["num_predict"]) == (["\n"], 5)
    assert "No `stop`" not in caplog.text


def test_the_contests_system_prompt_comes_first_unless_it_is_removed(server):
    quiz("-m", "openai/base", "--raw")
    system, asked = server.received[-1].body["prompt"].split("\n\n")
    assert system.startswith("Answer the question.") and asked.strip() == QUESTION
    quiz("-m", "openai/base", "--raw", "--system", "")
    assert server.received[-1].body["prompt"] == asked


def test_several_turns_are_a_transcript_that_ends_at_the_next_turn(server, caplog):
    quiz("-m", "openai/base", "--raw", "--style", "jeopardy", "--system", "Play.")
    body = server.received[-1].body
    assert body["prompt"].startswith("Play.\n\nUser: Category: CITIES")
    assert "\n\nAssistant: What is Venice?\n\nUser: " in body["prompt"]
    assert body["prompt"].endswith("\n\nAssistant:") and QUESTION in body["prompt"]
    assert body["stop"] == list(NEXT_TURN) and "No `stop`" not in caplog.text


def test_a_seats_own_key_wins_and_the_flag_passes_over_functions(server, folder):
    (folder / "podium.yaml").write_text(
        "contestants:\n- {model: openai/chat, raw: false}\n- openai/base\n"
        "- python/tests.support.runs:add\n"
    )
    assert all(seat["score"] == 1 for seat in quiz("--raw").json["contestants"])
    routes = {(sent.body["model"], sent.path) for sent in server.received}
    assert routes == {("chat", "/v1/chat/completions"), ("base", "/v1/completions")}


def test_it_can_be_varied(server):
    quiz("-m", "openai/m", "--vary", "raw=false,true", "--out", "run")
    assert sorted("prompt" in sent.body for sent in server.received) == [False, False, True, True]
    assert not any("raw" in sent.body for sent in server.received)
    podium_command("resume", "run")
    assert len(server.received) == 4


def test_raw_and_chat_replies_never_stand_in_for_each_other(server):
    flags = ["-m", "openai/m", "--prompt", "qa.txt", "--max-tokens", 9]
    quiz(*flags, "--out", "chat")
    assert "raw was not set, now True" in quiz(*flags, "--raw", "--out", "chat", expect=2).err
    assert not quiz(*flags, "--raw", "--reuse", "chat", "--out", "raw").json["reused"]
    assert quiz(*flags, "--raw", "--reuse", "raw").json["reused"]["replies"] == 1
    server.received.clear()
    podium_command("resume", "raw")
    assert not server.received


def test_a_request_that_is_not_raw_is_stored_without_the_word():
    seat = Seat("m", OpenAIModel("m", find_endpoint("vllm")))
    assert b"raw" not in identify(seat, ask())[1]


def test_a_schema_is_left_out_with_a_notice(server, folder, caplog):
    caplog.set_level("INFO", "podium")
    (folder / "schema.json").write_text('{"type": "object"}')
    (folder / "rows.jsonl").write_text('{"input": "Ann is 3.", "expected": {"age": 3}}')
    flags = ["--schema", "schema.json", "--no-report"]
    podium_command("eval", "rows.jsonl", "-m", "openai/base", "--raw", *flags)
    assert "does not accept a schema" in caplog.text
    assert "Ann is 3." in server.received[-1].body["prompt"]


def test_a_reply_that_reaches_its_limit_is_cut_off(server):
    server.script = completion("length")
    assert quiz("-m", "openai/base", "--raw").json["contestants"][0]["no_answer"] == 1


def test_ollamas_compatible_route_is_refused_since_it_adds_a_template(server):
    server.script = completion(system_fingerprint="fp_ollama")
    assert "Use ollama/base" in quiz("-m", "openai/base", "--raw", expect=2).err


def test_check_asks_a_raw_seat_in_bare_text(server):
    assert "working model" not in podium_command("check", "-m", "openai/base", "--raw").out
    assert server.received[0].body["prompt"] == "Reply with the word OK."


def test_a_raw_seat_is_not_tuned_on_chats(server, folder):
    (folder / "podium.yaml").write_text("contestants: [{name: base, model: openai/m, raw: true}]")
    done = podium_command("tune", "sums.csv", "-m", "base", "--name", "amy", expect=2)
    assert "base is raw" in done.err and not server.received


TOOL = {"type": "function", "function": {"name": "clock"}}


@pytest.mark.parametrize(
    ("model", "row", "settings", "message"),
    [
        ("anthropic/m", {}, {}, "cannot be raw.*hf/, openai/, ollama/"),
        ("openrouter/a/m", {}, {}, "cannot be raw"),
        (add, {}, {}, "not a language model"),
        ("openai/m", {}, {"batch": True}, "Leave out --batch"),
        ("openai/m", {"image": f"data:image/png;base64,{PIXEL}"}, {}, "cannot take pictures"),
        ("ollama/m", {"tools": [TOOL]}, {"score": "answer"}, "cannot take tools"),
    ],
)
def test_what_cannot_be_raw_is_refused_before_any_call(server, model, row, settings, message):
    os.environ.update(ANTHROPIC_BASE_URL=server.url, OPENROUTER_BASE_URL=server.url)
    rows = [{"question": QUESTION, "answer": "1", **row}]
    with pytest.raises(InputError, match=message):
        podium.evaluate(rows, ["openai/chat", {"model": model, "raw": True}], **settings)
    assert not server.received
