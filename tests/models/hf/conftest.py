"""Tiny models with random weights, saved as folders, and transformers' own answers for them."""

import pytest
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from podium.models.hf import open_model
from podium.models.hf.network import Network
from tests.models.hf.helpers import TEMPLATE

SPECIAL = ["<|start|>", "<|end|>", "<think>", "</think>"]
SIZES = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 4096,
}


def byte_tokenizer(template):
    alphabet = SPECIAL + sorted(pre_tokenizers.ByteLevel.alphabet())
    backend = Tokenizer(models.BPE({token: index for index, token in enumerate(alphabet)}, []))
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    backend.add_special_tokens(SPECIAL)
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, eos_token="<|end|>", chat_template=template
    )


@pytest.fixture
def tokenizer_with():
    return byte_tokenizer


@pytest.fixture
def make_folder(tmp_path_factory):
    def make(kind="llama", template=TEMPLATE, seed=0, silent_end=False, **settings):
        folder = tmp_path_factory.mktemp("model")
        tokenizer = byte_tokenizer(template)
        settings = SIZES | {"vocab_size": len(tokenizer), "initializer_range": 0.3} | settings
        config = transformers.AutoConfig.for_model(
            kind, bos_token_id=0, eos_token_id=1, pad_token_id=0, **settings
        )
        torch.manual_seed(seed)
        model = transformers.AutoModelForCausalLM.from_config(config)
        if silent_end:  # A logit of 0 is never the largest, so the model never stops.
            model.lm_head.weight.data[: len(SPECIAL)] = 0
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return folder

    return make


@pytest.fixture
async def opened():
    """Like `open_model`, but the models are closed after the test."""
    models = []

    def open_and_keep(name, **params):
        models.append(open_model(str(name), params))
        return models[-1]

    yield open_and_keep
    for model in models:
        await model.close()


@pytest.fixture
def passes(monkeypatch):
    """The tokens of every pass through a network, by row."""
    seen = []
    forward = Network.forward

    def recording(self, tokens, cache, **inputs):
        seen.append(tokens)
        return forward(self, tokens, cache, **inputs)

    monkeypatch.setattr(Network, "forward", recording)
    return seen


@pytest.fixture(autouse=True, scope="package")
def one_thread():
    """Tiny models gain nothing from more, and crawl when threads wait for a busy core."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)
