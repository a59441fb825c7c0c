"""An invented game log that has every kind of moment, and text that is hard to show."""

from podium.contests.jeopardy.log import (
    Event,
    GameLog,
    Player,
    ReasoningLog,
    Response,
    Round,
    Turn,
    Wager,
)

MARKUP = '</script><!--<script>alert(1)</script><img src=x onerror="alert(2)">\u2028&amp; $game'
LONG_NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
MATHS = (
    r"It cost $200 and $400. Let \(\alpha_1^2 \le \sqrt[3]{x}\), $x \in \mathbb{R}$ and "
    r"$$\sum_{n=1}^{\infty} \frac{1}{n^2} = \left(\frac{\pi}{\sqrt 6}\right)^2$$ "
    r"Find $\mystery{z} + \begin{pmatrix} 1 & 0 \\ 0 & -1 \end{pmatrix}$."
)
PLAYERS = [
    Player("amy", "openai/amy", "stated", "#0072b2", native_reasoning=True),
    Player(LONG_NAME, f"hf/{LONG_NAME}", "logprob", "url(pixel.png)"),
    Player("__proto__", "python/quiz:guess", "function", failed=1),
    *(Player(f"{LONG_NAME}-{n}", "bot/dice", "simulated") for n in range(4)),
    Player("<b>bold</b>", "bot/dice", "simulated"),
]
CATEGORIES = [
    "Rivers",
    "Electrical Engineering and the Theory of Distributed Signal Processing Systems",
    "Pneumonoultramicroscopicsilicovolcanoconiosis",
    "Maths",
    "<i>Italics</i>",
    "Birds",
]
REASONING = ReasoningLog(seed=7, turns={"1": {"amy": f"Deep {MARKUP}", LONG_NAME: "In short."}})


def awkward_game(seats=8):
    """Amy and the long name end level. It needs at least three seats."""
    amy, long, proto, *_ = names = [player.name for player in PLAYERS[:seats]]
    scores, turns = dict.fromkeys(names, 0), []

    def play(place, *said, changes=(), **fields):
        round_index, column, row = place
        given = {response.player: response for response in said}
        for name, change in changes:
            scores[name] += change
        usual = {
            "category": CATEGORIES[column],
            "value": 200 * (row + 1) * (round_index + 1),
            "clue": "This river flows through Cairo",
            "context": "",
            "choices": [],
            "answers": ["the Nile"],
            "daily_double": False,
            "picker": amy,
            "pick": "chosen",
            "wagers": [],
            "responses": [given.get(n) or answer(n, "Volga", 10, False, buzz=False) for n in names],
            "buzz_order": [response.player for response in said if response.buzz],
            "events": [Event(name, change > 0, change) for name, change in changes],
            "scores": dict(scores),
            "control": amy,
        }
        turns.append(Turn(len(turns) + 1, *place, **usual | fields))

    play(
        (0, 0, 0),
        answer(long, MARKUP, 95, False, quip=MARKUP, explanation=MARKUP),
        answer(amy, "Nile", 80, True, quip="Too easy."),
        answer(proto, "Nile", 60, True),
        changes=[(long, -200), (amy, 200)],
    )
    play(
        (0, 3, 1),
        answer(long, r"\frac{1}{2}", 70, True),
        changes=[(long, 400)],
        clue=MATHS,
        answers=["$\\frac12$"],
        control=long,
    )
    play(
        (0, 1, 4),
        Response(amy, correct=False, no_answer="cut off"),
        Response(proto, failure="context overflow"),
        clue="Which of these signals is the steadiest? " * 122,
        context="A passage that goes before the question.",
        choices=[f"Signal number {n}" for n in range(20)],
        answers=["T"],
        picker=long,
        pick="invalid",
    )
    play(
        (1, 2, 2),
        answer(proto, "Amazon", 50, False),
        changes=[(proto, -2000)],
        daily_double=True,
        picker=proto,
        wagers=[Wager(proto, 2000, 5, 2000, "clamped", 99999)],
        buzz_order=[],
    )
    play(
        (2, 0, 0),
        changes=[(amy, 0), (long, 0)],
        picker=None,
        pick=None,
        control=None,
        wagers=[Wager(amy, 0, 0, 200, "chosen", 0), Wager(long, 0, 0, 200, "unreadable")],
    )
    rounds = [
        Round("jeopardy", CATEGORIES, [200, 400, 600, 800, 1000]),
        Round("double", CATEGORIES, [400, 800, 1200, 1600, 2000]),
        Round("final", ["Rivers"], []),
    ]
    return GameLog(
        seed=7,
        complete=True,
        players=PLAYERS[:seats],
        rounds=rounds,
        turns=turns,
        scores=scores,
        winners=[amy, long],
    )


def answer(player, text, confidence, correct, buzz=True, **fields):
    return Response(
        player, text, confidence=confidence, buzz=buzz, correct=correct, method="rule", **fields
    )
