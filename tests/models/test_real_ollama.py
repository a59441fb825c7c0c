"""`ollama/` and `openai/` against a real Ollama server."""

import json
import os
import shutil
import socket
import subprocess

import pytest
from huggingface_hub import hf_hub_download

import podium
from podium.errors import CallError, Cause, FatalError, InputError
from podium.models.bare import as_raw
from podium.models.endpoint import find_endpoint
from podium.models.ollama import OllamaModel
from podium.models.openai import OpenAIModel
from podium.records import Message, Request, ToolCall
from tests.models.hf.helpers import CHAT_MODEL
from tests.support.adapters import PICTURE, TOOLS, ask, failure, show
from tests.support.runs import command_json, query, wait_until

FILES = (
    *("model.safetensors", "config.json", "generation_config.json"),
    *("tokenizer.json", "tokenizer_config.json"),
)
# A small window keeps an overlong prompt quick, and one thread suits a busy machine.
MODELFILE = '''FROM ./weights
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER num_thread 1
'''
# The model was never taught to call tools, so its template shows it calls to copy.
WITH_TOOLS = '''FROM smol
TEMPLATE """<|im_start|>system
Reply in JSON. Tools: {{ range .Tools }}{{ .Function.Name }} {{ end }}<|im_end|>
<|im_start|>user
Weather in Paris?<|im_end|>
<|im_start|>assistant
{"name": "weather", "arguments": {"city": "Paris"}}<|im_end|>
<|im_start|>user
Weather in Rome?<|im_end|>
<|im_start|>assistant
{"name": "weather", "arguments": {"city": "Rome"}}<|im_end|>
<|im_start|>user
Weather in Lima?<|im_end|>
<|im_start|>assistant
{"name": "weather", "arguments": {"city": "Lima"}}<|im_end|>
{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}{{ if .ToolCalls }}{{ range .ToolCalls -}}
{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}
{{- end }}{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
'''


@pytest.fixture(scope="module")
def address(require, tmp_path_factory):
    program, home = require("ollama"), tmp_path_factory.mktemp("ollama")
    # Ollama refuses the cache's links. Other tests may have cached more files, which it would read.
    (home / "weights").mkdir()
    for name in FILES:
        shutil.copy(hf_hub_download(CHAT_MODEL, name), home / "weights" / name)
    (home / "Modelfile").write_text(MODELFILE, encoding="utf-8")
    (home / "Toolfile").write_text(WITH_TOOLS, encoding="utf-8")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    variables = os.environ | {
        "HOME": str(home),
        "OLLAMA_HOST": f"127.0.0.1:{port}",
        "OLLAMA_MODELS": str(home / "models"),
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_CONTEXT_LENGTH": "256",
    }

    def is_listening():
        assert server.poll() is None, (home / "log").read_text(encoding="utf-8")
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with (home / "log").open("wb") as log:
        options = {"env": variables, "cwd": home, "stdout": log, "stderr": log}
        with subprocess.Popen([program, "serve"], **options) as server:
            try:
                wait_until(is_listening)
                for model in (["smol"], ["caller", "-f", "Toolfile"]):
                    subprocess.run([program, "create", *model], check=True, timeout=200, **options)
                yield variables["OLLAMA_HOST"]
            finally:
                server.terminate()
    shutil.rmtree(home)


@pytest.fixture(autouse=True)
def pointed(address, environment):
    environment.update(OLLAMA_HOST=address, OPENAI_BASE_URL=f"http://{address}/v1")


def test_both_adapters_play_and_an_overlong_prompt_is_not_scored(folder):
    # Only a little too long, so that the reported length alone would not give the cut away.
    filler = "Extraordinarily, unquestionably, incomprehensibly long-winded. " * 24
    rows = ["question,answer", "What is the capital of France?,Paris", f'"{filler}Say yes.",yes']
    (folder / "quiz.csv").write_text("\n".join(rows), encoding="utf-8")
    (folder / "podium.yaml").write_text(
        "contestants:\n"
        "- {name: native, model: ollama/smol, params: {num_ctx: 256}}\n"
        "- {name: compatible, model: openai/smol}\n",
        encoding="utf-8",
    )
    flags = ["--temperature", 0, "--max-tokens", 12, "--system", "", "--no-report"]
    result = command_json("quiz", "quiz.csv", *flags, "--out", "run")
    assert result["complete"]
    for seat in result["contestants"]:
        assert (seat["n"], seat["failed"], seat["cost"]) == (1, 1, 0)
    stored = [str(row) for row in query(folder / "run", "SELECT * FROM calls")]
    assert sum("Paris" in row for row in stored) == 2
    for cause in (Cause.OVERFLOW, Cause.TRUNCATED):
        assert sum(cause in row for row in stored) == 1


async def test_the_window_is_sized_past_the_servers_default_and_a_schema_holds():
    model = OllamaModel("smol", find_endpoint("ollama"))
    schema = {"type": "string", "enum": ["quince"]}
    reply = await model.complete(ask("a " * 250, schema=schema, max_tokens=12, seed=2**62))
    await model.close()
    assert reply.text.strip() == '"quince"'
    assert reply.usage.input_tokens > 256


@pytest.mark.parametrize(
    ("adapter", "provider"), [(OllamaModel, "ollama"), (OpenAIModel, "openai")]
)
class TestBothAdapters:
    @pytest.mark.parametrize("stream", [True, False])
    async def test_a_tool_is_called_and_answered(self, adapter, provider, stream):
        model = adapter("caller", find_endpoint(provider))
        settings = {
            "tools": TOOLS,
            "temperature": 0,
            "max_tokens": 30,
            "params": {"stream": stream},
        }
        asked = Message("user", "Weather in Oslo?")
        reply = await model.complete(Request((asked,), **settings))
        assert reply.calls, reply
        [call] = reply.calls
        assert (reply.ending, call.name) == ("finished", "weather")
        assert json.loads(call.arguments) == {"city": "Oslo"}

        called = Message("assistant", "", calls=(ToolCall(call.name, call.arguments, "a"),))
        turns = (asked, called, Message("tool", "Snow", call_id="a"))
        later = await model.complete(Request(turns, **settings))
        await model.close()
        assert later.usage.input_tokens > reply.usage.input_tokens + 20

    async def test_what_a_model_cannot_take_is_refused(self, adapter, provider):
        model = adapter("smol", find_endpoint(provider))
        for request in (ask(tools=TOOLS, max_tokens=1), show(PICTURE, max_tokens=1)):
            assert (await failure(model, CallError, request)).cause == Cause.REJECTED
        await model.close()


async def test_bare_text_gets_no_template_and_only_on_the_native_route():
    text = Message("user", "The capital of France is")
    request = as_raw(Request((text,), temperature=0, max_tokens=8, params={"stop": "."}))
    native = OllamaModel("smol", find_endpoint("ollama"))
    reply = await native.complete(request)
    await native.close()
    assert (reply.text, reply.ending, reply.usage.input_tokens) == (" Paris", "finished", 5)

    compatible = OpenAIModel("smol", find_endpoint("openai"))
    assert "Use ollama/smol" in str(await failure(compatible, FatalError, request))
    await compatible.close()


async def test_an_effort_that_the_model_lacks_is_refused():
    model = OllamaModel("smol", find_endpoint("ollama"))
    await model.complete(ask(max_tokens=1, params={"reasoning_effort": "none"}))
    error = await failure(model, CallError, ask(params={"reasoning_effort": "low"}))
    await model.close()
    assert "thinking" in str(error)


async def test_the_responses_route():
    model = OpenAIModel("caller", find_endpoint("openai"))
    model.uses_responses = True
    settings = {"tools": TOOLS, "temperature": 0, "max_tokens": 30}
    for stream in (True, False):
        asked = (Message("user", "Weather in Oslo?"),)
        reply = await model.complete(Request(asked, params={"stream": stream}, **settings))
        assert [json.loads(call.arguments) for call in reply.calls] == [{"city": "Oslo"}]
        assert reply.ending == "finished" and reply.usage.output_tokens
    await model.close()


def test_the_test_call_says_how_to_get_a_missing_model(sums):
    with pytest.raises(InputError, match="ollama pull absent"):
        podium.quiz(sums(1), "ollama/absent")
