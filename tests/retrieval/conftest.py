import csv
import json
import os
import re
import zlib
from dataclasses import dataclass, field

import pytest

from tests.support import fake_openai

DIMENSIONS = 256
PLACES = [
    f"{a}{b}" for a in ("Bram", "Cor", "Dun", "Fen", "Gal") for b in ("ia", "land", "ovy", "stan")
]


def bag_of_words(text):
    vector = [0.0] * DIMENSIONS
    for word in re.findall(r"\w+", text.lower()):
        vector[zlib.crc32(word.encode()) % DIMENSIONS] += 1
    return vector


@dataclass
class Embeddings:
    """Adds OpenAI's and Ollama's embedding routes to the fake server."""

    bodies: list = field(default_factory=list)
    # The texts that were given vectors, the test call's aside.
    texts: list = field(default_factory=list)
    # Returns a whole HTTP response, STALL, or None for the usual one.
    respond: object = None

    def attach(self, server):
        usual = server.handle

        def handle(method, path, body, connection):
            if path not in ("/v1/embeddings", "/api/embed"):
                usual(method, path, body, connection)
            elif (response := self._answer(path, json.loads(body))) is not fake_openai.STALL:
                connection.reply(response)

        server.handle = handle

    def _answer(self, path, body):
        self.bodies.append(body)
        if self.respond and (scripted := self.respond(body["input"])):
            return scripted
        self.texts += [text for text in body["input"] if text != "Reply with the word OK."]
        vectors = list(map(bag_of_words, body["input"]))
        tokens = sum(len(text.split()) for text in body["input"])
        if path == "/api/embed":
            return fake_openai.json_response({"embeddings": vectors, "prompt_eval_count": tokens})
        data = [{"index": place, "embedding": vector} for place, vector in enumerate(vectors)]
        return fake_openai.json_response({"data": data[::-1], "usage": {"prompt_tokens": tokens}})


def reader(request):
    """Knows nothing, but copies an answer from a text that names the place it is asked about."""
    place = next((place for place in PLACES if place in request.texts[-1]), "Nowhere")
    known = re.search(rf"{place}.*\n?(?:Answer:| is) (\w+)", "\n\n".join(request.texts[:-1]))
    return f"Answer: {known[1] if known else 'nothing'}"


@pytest.fixture
def server(serve):
    os.environ.pop("PODIUM_EMBEDDING_CACHE", None)
    server = serve(respond=reader)
    server.embeddings = Embeddings()
    server.embeddings.attach(server)
    return server


@pytest.fixture
def capitals(folder):
    """2010 states 20 capitals; 2011 asks for them in other words, and repeats two of 2010."""
    rows = [
        (f"{p} is ruled from this city", f"Burg{n}", "2010-12-31") for n, p in enumerate(PLACES)
    ]
    rows += [(f"Name the seat of {p}", f"Burg{n}", "2011-01-01") for n, p in enumerate(PLACES)]
    rows += [(f"{p.upper()} is ruled from this city!", "Secret", "2011-06-01") for p in PLACES[:2]]
    with (folder / "capitals.csv").open("w", newline="", encoding="utf-8") as file:
        table = [("question", "answer", "date", "category"), *((*row, "Maps") for row in rows)]
        csv.writer(file).writerows(table)
    return "capitals.csv"


@pytest.fixture
def atlas(folder):
    """A folder of documents that gives half of the capitals."""
    (folder / "atlas" / "north").mkdir(parents=True)
    text = "\r\n\r\n".join(f"The seat of {p} is Burg{n}." for n, p in enumerate(PLACES[:10]))
    (folder / "atlas" / "north" / "seats.md").write_bytes(text.encode("utf-16"))
    (folder / "atlas" / ".draft.txt").write_text("Hidden words.")
    (folder / "atlas" / "map.png").write_bytes(b"\x89PNG\r\n")
    return "atlas"
