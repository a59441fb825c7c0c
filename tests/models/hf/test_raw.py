import pytest
from transformers import AutoModelForCausalLM, AutoTokenizer

from podium.models.bare import as_raw
from podium.models.hf.chat import Chat
from tests.models.hf.helpers import ask


async def test_a_raw_reply_is_what_generate_makes_of_the_bare_text(make_folder, opened):
    folder, text = make_folder(silent_end=True), "<|start|>Q: Why?\nA:"
    model, request = opened(folder), as_raw(ask(text))
    reply = await model.complete(request)

    tokenizer = AutoTokenizer.from_pretrained(folder)
    prompt = tokenizer(text, return_tensors="pt")
    [tokens] = AutoModelForCausalLM.from_pretrained(folder).generate(**prompt, max_new_tokens=12)
    assert reply.text == tokenizer.decode(tokens[11:]).strip()
    assert reply.usage.input_tokens == model.tokenizer().count_prompt(request) == 11


@pytest.mark.parametrize(
    ("text", "whole"), [("Move:", "Move: a1"), ("Move: ", "Move: a1"), ("Move:\n", "Move:\na1")]
)
def test_an_allowed_reply_follows_the_text_as_a_word_would(tokenizer_with, text, whole):
    tokenizer = tokenizer_with(None)
    prompt = Chat(tokenizer).prompt_for(as_raw(ask(text, allowed=("a1",))), {})
    assert tokenizer.decode(prompt.tokens + prompt.replies["a1"]) == whole


@pytest.mark.parametrize("text", ["Hi", "<|start|>Hi"])
def test_a_start_token_comes_once(tokenizer_with, text):
    tokenizer = tokenizer_with(None)
    tokenizer.bos_token, tokenizer.add_bos_token = "<|start|>", True
    tokens = Chat(tokenizer).prompt_for(as_raw(ask(text)), {}).tokens
    assert tokenizer.decode(tokens) == "<|start|>Hi"
