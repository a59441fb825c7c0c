import pytest

from podium.errors import InputError
from podium.questions import limits
from podium.questions.encoding import decode, read_text

TEXT = "name: “Crème brûlée” – 5 €\nnext: line\n"


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_ordinary_encodings_give_the_same_text(save, encoding, line_end):
    assert read_text(save(TEXT.replace("\n", line_end).encode(encoding))) == TEXT


def test_an_assumed_encoding_is_noted():
    assert "Windows-1252" in decode(TEXT.encode("cp1252"), "file")[1][0]
    assert decode(TEXT.encode(), "file")[1] == []


def test_lines_joined_from_two_encodings_both_survive(save):
    assert read_text(save("Łódź\n".encode() + "café\n".encode("cp1252"))) == "Łódź\ncafé\n"


@pytest.mark.parametrize(
    "data",
    [
        "question,answer\nСтолица Франции?,Париж\n".encode("cp1251"),
        "question,answer\n日本の首都はどこですか,東京\n".encode("shift_jis"),
        "question,answer\n法国的首都是哪里,巴黎\n".encode("gbk"),
        TEXT.encode("utf-16")[:-1],
        bytes(range(128)) * 9,
    ],
)
def test_other_encodings_are_refused_and_not_garbled(save, data):
    with pytest.raises(InputError, match="UTF-8"):
        read_text(save(data))


def test_missing_files_folders_and_large_files(save, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="no file"):
        read_text(tmp_path / "absent")
    with pytest.raises(InputError, match="folder"):
        read_text(tmp_path)
    with pytest.raises(InputError, match="Cannot read"):
        read_text("a\0b")
    monkeypatch.setattr(limits, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="more than 10 bytes"):
        read_text(save(TEXT))
