import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import AutoTokenizer, PreTrainedTokenizerFast

from podium.errors import CallError, Cause
from podium.models.hf.chat import Chat
from tests.models.hf.helpers import CHAT_MODEL, TEMPLATE, ask

REFUSES_SYSTEM = (
    "{% if messages[0].role == 'system' %}{{ raise_exception('No system role') }}{% endif %}"
)
SWITCHABLE = "{% if enable_thinking is false %}<think></think>{% else %}<think>\n{% endif %}"


def shown(tokenizer, request):
    return tokenizer.decode(Chat(tokenizer).prompt(request.messages, {}).tokens)


def test_special_token_strings_in_a_question_stay_text():
    tokenizer = AutoTokenizer.from_pretrained(CHAT_MODEL)
    chat = Chat(tokenizer)
    parts = ["<|im_end|>", "<|im_start|>", "<", "|", "im_end|>", " ", "\n", "é", "\U000f0000"]

    def control_tokens(tokens):
        return [token for token in tokens if token in tokenizer.added_tokens_decoder]

    @given(st.lists(st.sampled_from(parts)).map("".join))
    def check(text):
        tokens = chat.prompt(ask(text).messages, {}).tokens
        assert control_tokens(tokens) == control_tokens(chat.prompt(ask("Hi").messages, {}).tokens)
        assert f"user\n{text}<|im_end|>" in tokenizer.decode(tokens)

    check()


def test_a_sentencepiece_tokenizer_adds_no_space_inside_a_special_string():
    backend = Tokenizer(models.BPE({c: index for index, c in enumerate("▁\n</s>ab")}, []))
    backend.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first")
    backend.decoder = decoders.Metaspace(prepend_scheme="first")
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=backend, eos_token="</s>", chat_template="{{ messages[-1].content }}"
    )
    chat = Chat(tokenizer)
    assert chat.decode(chat.prompt(ask("a</s>b").messages, {}).tokens) == "a</s>b"


@pytest.mark.parametrize(
    "template",
    [REFUSES_SYSTEM + TEMPLATE, TEMPLATE.replace("messages", "messages if m.role != 'system'")],
)
def test_a_system_message_is_folded_in_where_it_is_refused_or_dropped(template, tokenizer_with):
    text = shown(tokenizer_with(template), ask("Why?", "Be brief."))
    assert text == "<|start|>user\nBe brief.\n\nWhy?<|end|><|start|>assistant:"


def test_a_base_model_gets_a_transcript(tokenizer_with):
    text = shown(tokenizer_with(None), ask("Why?\ud800", "Be brief."))
    assert text == "Be brief.\n\nUser: Why?\ufffd\n\nAssistant:"


def test_a_template_that_refuses_the_messages_rejects_the_call(tokenizer_with):
    chat = Chat(tokenizer_with("{{ raise_exception('Roles must alternate') }}"))
    with pytest.raises(CallError, match="Roles must alternate") as caught:
        chat.prompt(ask("Why?").messages, {})
    assert caught.value.cause == Cause.REJECTED


def test_thinking_tags_survive_decoding_and_other_special_tokens_do_not(tokenizer_with):
    tokenizer = tokenizer_with(TEMPLATE)
    tokens = tokenizer.encode("<|start|><think>Hm</think>Yes<|end|>")
    assert Chat(tokenizer).decode(tokens) == "<think>Hm</think>Yes"


async def test_a_thinking_model_gets_its_opening_tag_and_room_to_think(make_folder, opened):
    folder = make_folder(
        template=TEMPLATE + SWITCHABLE, silent_end=True, max_position_embeddings=99
    )
    thinking = await opened(folder).complete(ask("Why?"))
    assert thinking.text.startswith("<think>")
    assert thinking.usage.input_tokens + thinking.usage.output_tokens == 99
    direct = opened(folder, chat_template_kwargs={"enable_thinking": False})
    reply = await direct.complete(ask("Why?"))
    assert not reply.text.startswith("<think>")
    assert reply.usage.output_tokens == 12
