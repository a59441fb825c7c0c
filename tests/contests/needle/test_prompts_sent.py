"""What is sent matters most here: a needle that always lands first still scores plausibly."""

import random
import re

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer

import podium
from podium.contests.needle import prose
from podium.contests.needle.haystack import sentence_starts
from podium.models.hf.sources import find_source
from tests.support.needles import NEEDLE, context_of

ENGLISH = "\n\n".join(prose.paragraph(1, number) for number in range(200))
_RNG = random.Random(0)
CHINESE = "".join(
    "".join(
        _RNG.choices(
            "山水风雨春秋河边小村庄的人们每天都在田里工作读书写字，", k=_RNG.randint(8, 30)
        )
    ).strip("，")
    + _RNG.choice("。。！？")
    for _ in range(2000)
)
# Byte-level BPE, WordPiece, and SentencePiece, which hides a full stop in several tokens.
TOKENIZERS = [
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "sentence-transformers/all-MiniLM-L6-v2",
    "google/flan-t5-small",
]


@pytest.mark.parametrize(
    ("name", "haystack"),
    [*((name, ENGLISH) for name in TOKENIZERS), *((name, CHINESE) for name in TOKENIZERS[:2])],
    ids=["bpe", "wordpiece", "sentencepiece", "bpe-chinese", "wordpiece-chinese"],
)
def test_the_needle_is_there_once_at_its_depth_in_a_prompt_of_its_length(
    serve, folder, name, haystack
):
    file = find_source(name, None, "tokenizer.json").folder / "tokenizer.json"
    tokenizer = Tokenizer.from_file(str(file))
    tokenizer.no_truncation()
    tokenizer.no_padding()
    (folder / "haystack.txt").write_text(haystack, encoding="utf-8")

    def count(text):
        return len(tokenizer.encode(text, add_special_tokens=False))

    server = serve(count_tokens=count)

    @settings(max_examples=10, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(st.integers(300, 4000) | st.just(30_000), st.integers(0, 100), st.integers(0, 99))
    def check(length, depth, seed):
        server.requests.clear()
        options = {"lengths": [length], "depths": [depth], "seed": seed, "report": False}
        (cell,) = podium.needle(
            ["openai/a"], haystack="haystack.txt", tokenizer=file, **options
        ).cells
        (request,) = [request for request in server.requests if NEEDLE.search(request.texts[-1])]
        # The chat template's allowance: four tokens a message, and three more.
        tokens = sum(map(count, request.texts)) + 11
        assert 0.97 * length <= tokens <= length
        assert cell.tokens == pytest.approx(tokens, rel=0.003)
        before, _, after = NEEDLE.split(context_of(request.texts[-1]))
        assert before == "" or before.rstrip()[-1] in ".?。！？"
        sentences = re.split(r"(?<=[.?。！？])", haystack[: len(before + after) + 200])
        total = count(before) + count(after)
        assert abs(count(before) - total * depth / 100) <= max(map(count, sentences)) / 2 + 3
        assert cell.actual_depth == pytest.approx(100 * count(before) / total, abs=1.5)
        assert ("".join(haystack.split()) * 3).startswith("".join((before + after).split())[:-1])

    check()


def test_a_services_lengths_are_calibrated_from_journalled_probes(serve):
    server = serve()
    options = {"lengths": "500:32k:4:log", "depths": [50], "out": "run", "report": False}
    result = podium.needle(["openai/a"], **options)
    sent = sorted(
        len(" ".join(r.texts).split()) for r in server.requests if NEEDLE.search(r.texts[-1])
    )
    assert [cell.tokens for cell in result.cells] == sent
    assert all(0.97 * cell.length <= cell.tokens <= cell.length for cell in result.cells)
    assert (result.contestants[0].counted, len(server.requests)) == ("calibrated", 1 + 4 + 4)
    podium.needle(["openai/a"], repeats=2, **options)
    assert len(server.requests) == 1 + 4 + 8


@pytest.mark.parametrize(
    ("text", "starts"),
    [
        ("Aa bb. Mr. J. Cc went|, e.g. Home. Dd.", ["Mr.", "Dd."]),
        ('"Go!" he| said. "No." Then', ['"Go', '"No']),
        ("一二。三|四！五", ["三四！", "五"]),
        ("x" * 4000 + "\nlog line| one\nlog two" + "x" * 4000, ["log", "log"]),
    ],
    ids=["abbreviations", "speech", "chinese", "lines"],
)
def test_sentence_boundaries(text, starts):
    plain = text.replace("|", "")
    assert [plain[at : at + 3] for at in sentence_starts(plain, text.index("|"))] == starts


def test_generated_prose_is_varied_and_never_changes():
    sentences = re.split(r"(?<=[.?]) ", ENGLISH)
    assert len(set(sentences)) > 0.95 * len(sentences)
    # A stored run rebuilds its prompts from this, and must find the same ones.
    assert (
        prose.paragraph(0, 0)[:60] == "Nobody at the town hall could say why an elderly botanist ha"
    )
