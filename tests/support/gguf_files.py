"""Writes a Llama model that transformers saved, with a byte-level tokenizer, as a GGUF file."""

import json
import struct

from safetensors.torch import load_file

ALIGNMENT = 32
NAMES = {
    "model.embed_tokens": "token_embd",
    "model.norm": "output_norm",
    "lm_head": "output",
    "model.layers": "blk",
    "input_layernorm": "attn_norm",
    "post_attention_layernorm": "ffn_norm",
    "self_attn.o_proj": "attn_output",
    **{f"self_attn.{part}_proj": f"attn_{part}" for part in "qkv"},
    **{f"mlp.{part}_proj": f"ffn_{part}" for part in ("gate", "up", "down")},
}
# The format's number for each type, and its layout.
TYPES = {bool: (7, "?"), int: (4, "I"), float: (6, "f"), str: (8, ""), list: (9, "")}


def packed(value):
    if isinstance(value, str):
        return struct.pack("<Q", len(value.encode())) + value.encode()
    if isinstance(value, list):
        # Numbers in a list are signed.
        kind = 5 if isinstance(value[0], int) else 8
        return struct.pack("<IQ", kind, len(value)) + b"".join(map(packed, value))
    return struct.pack(f"<{TYPES[type(value)][1]}", value)


def header(facts, tensors=0):
    pairs = (packed(k) + packed(TYPES[type(v)][0]) + packed(v) for k, v in facts.items())
    return b"GGUF" + struct.pack("<IQQ", 3, tensors, len(facts)) + b"".join(pairs)


def padded(data):
    return data + bytes(-len(data) % ALIGNMENT)


def facts_of(config, tokenizer, pre_tokenizer):
    tokens = tokenizer.convert_ids_to_tokens(range(config.vocab_size))
    merges = json.loads(tokenizer.backend_tokenizer.to_str())["model"]["merges"]
    special = tokenizer.added_tokens_decoder
    template = tokenizer.chat_template
    return ({"tokenizer.chat_template": template} if template else {}) | {
        "general.architecture": "llama",
        "llama.context_length": config.max_position_embeddings,
        "llama.embedding_length": config.hidden_size,
        "llama.block_count": config.num_hidden_layers,
        "llama.feed_forward_length": config.intermediate_size,
        "llama.attention.head_count": config.num_attention_heads,
        "llama.attention.head_count_kv": config.num_key_value_heads,
        "llama.attention.layer_norm_rms_epsilon": config.rms_norm_eps,
        "llama.rope.freq_base": float(config.rope_parameters["rope_theta"]),
        "tokenizer.ggml.model": "gpt2",
        "tokenizer.ggml.pre": pre_tokenizer,
        "tokenizer.ggml.tokens": tokens,
        "tokenizer.ggml.token_type": [3 if n in special else 1 for n in range(len(tokens))],
        # llama.cpp wants at least one.
        "tokenizer.ggml.merges": [" ".join(pair) for pair in merges] or ["<none> <none>"],
        "tokenizer.ggml.bos_token_id": config.bos_token_id,
        "tokenizer.ggml.eos_token_id": config.eos_token_id,
        "tokenizer.ggml.add_bos_token": False,
    }


def write_gguf(folder, path, pre_tokenizer="gpt-2"):
    """In float32."""
    from transformers import AutoConfig, AutoTokenizer

    config = AutoConfig.from_pretrained(folder)
    heads = {"attn_q": config.num_attention_heads, "attn_k": config.num_key_value_heads}
    places, blocks, offset = [], [], 0
    for name, tensor in load_file(folder / "model.safetensors").items():
        for theirs, ours in NAMES.items():
            name = name.replace(theirs, ours)
        shape = tensor.shape
        if count := heads.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring pairs, where transformers rotates halves.
            tensor = tensor.reshape(count, 2, -1, shape[1]).transpose(1, 2)
        blocks.append(padded(tensor.float().numpy().tobytes()))
        layout = struct.pack(f"<I{len(shape)}QIQ", len(shape), *reversed(shape), 0, offset)
        places.append(packed(name) + layout)
        offset += len(blocks[-1])
    facts = facts_of(config, AutoTokenizer.from_pretrained(folder), pre_tokenizer)
    with path.open("wb") as file:
        file.writelines([padded(header(facts, len(places)) + b"".join(places)), *blocks])
    return path
