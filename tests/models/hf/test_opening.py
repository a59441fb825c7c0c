import json
import shutil
import sys

import pytest
import torch
from safetensors.torch import load_file, save_file

from podium.errors import Cause, FatalError, InputError
from podium.models.hf import devices, open_model
from podium.models.hf.checkpoint import find_checkpoint
from podium.models.hf.options import read_options
from tests.models.hf.helpers import ask, assert_same_as_generate

OWN_CODE = """
from transformers import LlamaConfig, LlamaForCausalLM

class OwnConfig(LlamaConfig):
    model_type = "own"

class OwnModel(LlamaForCausalLM):
    config_class = OwnConfig
"""


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_without_the_extra_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r"\[local\]"):
        open_model("org/model", {})


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"temprature": 1}, "no parameter 'temprature'"),
        ({"top_p": 2}, "top_p is wrong"),
        ({"stop": [""]}, r"stop\[0\] is wrong"),
        ({"dtype": "int3"}, "Use float32"),
        ({"device": "tpu"}, "device is wrong"),
        ({"max_tokens": 1, "max_new_tokens": 2}, "only one"),
        ({"revision": "main"}, "is a folder"),
        ({}, "There is no folder"),
    ],
)
def test_bad_settings_are_named(params, message):
    with pytest.raises(InputError, match=message):
        open_model("./no-such-folder", params)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"model.gguf": ""}, "only GGUF"),
        ({"model.gguf": "", "config.json": "{}"}, "only GGUF"),
        ({}, "has no config.json"),
        ({"config.json": "{"}, "Cannot read the config.json"),
        ({"config.json": "{}"}, "no weights"),
        ({"config.json": '{"is_encoder_decoder": true}'}, "causal language models"),
    ],
)
def test_folders_that_hold_no_usable_model_are_refused(files, message, tmp_path):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        open_model(str(tmp_path), {})


@pytest.mark.parametrize("name", ["./tiny.gguf", "tiny.gguf", "maker/model-GGUF/tiny.gguf"])
def test_a_gguf_file_is_pointed_to_llama_cpp(name):
    with pytest.raises(InputError, match=r"use -m llamacpp/\./tiny\.gguf"):
        open_model(name, {})


@pytest.mark.parametrize("use_cache", [True, False])
async def test_use_cache_changes_no_reply_and_says_so(make_folder, opened, caplog, use_cache):
    folder = make_folder()
    reply = await opened(folder, use_cache=use_cache).complete(ask("Hi"))
    assert_same_as_generate(folder, [ask("Hi")], [reply])
    assert ("has no effect" in caplog.text) != use_cache


async def test_a_folders_version_follows_its_weights(make_folder, opened, monkeypatch):
    folder = make_folder()
    before = opened(folder)
    monkeypatch.chdir(folder.parent)
    relative = opened(f"./{folder.name}").info
    assert (relative.endpoint, relative.version) == (before.info.endpoint, before.info.version)
    assert opened(folder, dtype="float16").info.version == f"{before.info.version} float16"
    shutil.copy(make_folder(seed=1) / "model.safetensors", folder)
    assert opened(folder).info.version != before.info.version
    with pytest.raises(FatalError, match="files changed"):
        await before.complete(ask("Hi"))


async def test_own_code_runs_only_when_trusted(make_folder, opened, tmp_path, monkeypatch):
    monkeypatch.setattr("transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path))
    folder = make_folder()
    (folder / "own.py").write_text(OWN_CODE)
    classes = {"AutoConfig": "own.OwnConfig", "AutoModelForCausalLM": "own.OwnModel"}
    edit_config(folder, model_type="own", auto_map=classes)
    with pytest.raises(InputError, match="trust_remote_code"):
        opened(folder)
    reply = await opened(folder, trust_remote_code=True).complete(ask("Hi"))
    assert_same_as_generate(make_folder(), [ask("Hi")], [reply])


async def test_a_tokenizer_can_come_from_elsewhere(make_folder, opened):
    bare, whole = make_folder(), make_folder()
    for path in bare.glob("tokenizer*"):
        path.unlink()
    with pytest.raises(FatalError, match="Set tokenizer"):
        await opened(bare).complete(ask("Hi"))
    model = opened(bare, tokenizer=str(whole))
    assert opened(whole).info.version in model.info.version
    assert_same_as_generate(whole, [ask("Hi")], [await model.complete(ask("Hi"))])


async def test_broken_weights_stop_the_seat(make_folder, opened):
    folder = make_folder()
    with pytest.raises(FatalError, match="no device cuda:99"):
        await opened(folder, device="cuda:99").complete(ask("Hi"))
    path = folder / "model.safetensors"
    save_file({k: v.clone() for k, v in load_file(path).items() if "lm_head" not in k}, path)
    with pytest.raises(FatalError, match="lack 1 tensor, such as lm_head"):
        await opened(folder).complete(ask("Hi"))
    path.write_bytes(b"half a download")
    with pytest.raises(FatalError, match="Cannot load") as caught:
        await opened(folder).complete(ask("Hi"))
    assert caught.value.cause == Cause.SETUP


def test_the_default_dtype_on_a_cpu_is_float32_if_it_fits(make_folder, monkeypatch):
    folder = make_folder()
    edit_config(folder, dtype="bfloat16")
    stored = (folder / "model.safetensors").stat().st_size

    def dtype_with(memory, **params):
        monkeypatch.setattr(devices, "memory", lambda _: (memory, memory))
        options = read_options({"device": "cpu", **params})
        return devices.place(find_checkpoint(str(folder), options)).dtype

    assert dtype_with(10 * stored) == torch.float32
    assert dtype_with(2 * stored) == torch.bfloat16
    assert dtype_with(10 * stored, dtype="float16") == torch.float16
    assert dtype_with(10 * stored, dtype="auto") == torch.bfloat16
    with pytest.raises(InputError, match="smaller model"):
        dtype_with(stored // 2)
