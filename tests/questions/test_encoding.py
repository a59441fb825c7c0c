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


CHINESE = """我们每天早上在河边散步，然后回到家里读书。
这个地方的人都很友好，他们会讲很多过去的故事。
春天的时候，山上开满了各种颜色的花，孩子们喜欢到那里去玩。
市场就在桥的另一头，可以买到新鲜的鱼和水果。
去年冬天下了一场大雪，学校因此停课三天。
老王在街口开了一家小饭馆，生意一直不错。
到了晚上，大家坐在院子里喝茶，谈论今年的收成。
如果你有时间，欢迎来我们这里住上几个星期。
火车站离这里不远，走路大约只要二十分钟。
明年这里还要建一座新的图书馆。
"""
JAPANESE = """私たちは毎朝川のそばを歩いて、それから家で本を読みます。
この町の人はとても親切で、昔の話をたくさん聞かせてくれます。
春になると山には色々な花が咲き、子供たちはそこで遊ぶのが好きです。
市場は橋の向こうにあって、新しい魚や果物を買うことができます。
去年の冬は大雪が降ったので、学校は三日間休みになりました。
夜にはみんなで庭に座り、お茶を飲みながら今年の天気について話します。
時間があれば、ぜひ一度こちらへ来てください。
駅はここから遠くなく、歩いて二十分ほどで着きます。
来年には新しい図書館も建つそうです。
"""
RUSSIAN = """Каждое утро мы гуляем вдоль реки, а потом читаем дома.
Люди в этом городе очень добрые и охотно рассказывают о прошлом.
Весной на холмах распускаются цветы, и дети любят там играть.
Рынок находится за мостом, там продают свежую рыбу и фрукты.
Прошлой зимой выпало столько снега, что школу закрыли на три дня.
Вечером соседи сидят во дворе, пьют чай и обсуждают урожай.
Если найдётся время, приезжайте пожить у нас несколько недель.
Вокзал недалеко, пешком туда можно дойти за двадцать минут.
В следующем году здесь построят новую библиотеку.
"""


@pytest.mark.parametrize(
    ("encoding", "name", "text"),
    [
        ("gbk", "GB18030", CHINESE),
        ("shift_jis", "Shift JIS", JAPANESE),
        ("euc_jp", "EUC-JP", JAPANESE),
        ("cp1251", "Windows-1251", RUSSIAN),
        ("koi8_r", "KOI8-R", RUSSIAN),
    ],
)
def test_other_scripts_code_pages_are_told_from_the_text(encoding, name, text):
    read, notes = decode(f"text\n{text}".replace("\n", "\r\n").encode(encoding), "file")
    assert read == f"text\n{text}"
    assert name in notes[0]


def test_windows_text_that_is_utf8_by_accident_is_kept(save):
    text = "„Der Fuß“ und «\xa0CAFÉ\xa0», déjà vu"
    assert read_text(save(text.encode("cp1252"))) == text


def test_lines_joined_from_two_encodings_both_survive(save):
    assert read_text(save("Łódź\n".encode() + "café\n".encode("cp1252"))) == "Łódź\ncafé\n"


@pytest.mark.parametrize(
    "data",
    [
        "question,answer\nСтолица Франции?,Париж\n".encode("cp1251"),
        "question,answer\n日本の首都はどこですか,東京\n".encode("shift_jis"),
        "question,answer\n法国的首都是哪里,巴黎\n".encode("gbk"),
        "".join(f"{row},{JAPANESE[:28]}\n" for row in range(50)).encode("euc_jp"),
        RUSSIAN.encode("cp866"),
        TEXT.encode("utf-16")[:-1],
        bytes(range(128)) * 9,
    ],
)
def test_what_cannot_be_told_is_refused_and_not_garbled(save, data):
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
