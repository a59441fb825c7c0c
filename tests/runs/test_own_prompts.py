from pathlib import Path

import podium


def test_a_contest_that_cannot_use_a_seats_prompt_says_so(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("terse.txt").write_text("Be terse. {question}")
    sent = []

    def model(prompt):
        sent.append(prompt)
        return "yes"

    seats = {"A": {"model": model, "prompt": "terse.txt"}, "B": model, "C": model}
    result = podium.rank(prompts=["Is it?", "Was it?", "Will it?"], models=seats, report=False)
    assert any("the `prompt` of A is not used" in warning for warning in result.warnings)
    assert sent
    assert not any("terse" in prompt for prompt in sent)
