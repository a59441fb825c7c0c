"""Tiny models with random weights, saved as folders."""

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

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


def save_tiny_model(folder, kind="llama", template=TEMPLATE, seed=0, silent_end=False, **settings):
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
