import pytest
import torch

from podium.models.hf import open_model
from podium.models.hf.network import Network
from tests.support.tiny_models import byte_tokenizer, save_tiny_model


@pytest.fixture
def tokenizer_with():
    return byte_tokenizer


@pytest.fixture
def make_folder(tmp_path_factory):
    return lambda *kind, **settings: save_tiny_model(
        tmp_path_factory.mktemp("model"), *kind, **settings
    )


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
