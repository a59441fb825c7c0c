// The board. Clues numbered below `place` are played, and show who won them.

function boardScene(game, roundIndex, place, caption, onChoose, picked) {
  const { categories, values } = game.log.rounds[roundIndex];
  const turns = game.log.turns.filter((turn) => turn.round === roundIndex);
  const columns = categories.map((category, column) =>
    html(
      "div.column",
      { role: "group", "aria-label": category, "--order": column },
      html(
        "h3.category",
        { "data-long": category.length > 36, title: category },
        html("span", category),
      ),
      values.map((value, row) => {
        const turn = turns.find((one) => one.column === column && one.row === row);
        if (!turn)
          return html("button.cell", { disabled: "", title: "Not played yet" }, money(value));
        return cell(game, turn, turn.number < place, turn === picked, onChoose);
      }),
    ),
  );
  return html(
    "section.board-scene",
    html("div.board", { "--rows": values.length }, columns),
    html("div.caption", caption),
  );
}

function cell(game, turn, played, picked, onChoose) {
  const winner = played && game.seats.get(turn.events.find((event) => event.correct)?.player);
  const outcome = played ? `, won by ${winner ? winner.name : "nobody"}. Replay` : ". Skip to";
  const label = `${turn.category} for ${dollars(turn.value)}${outcome} clue ${turn.number}`;
  return html(
    "button.cell",
    { id: `cell-${turn.number}`, "aria-label": label, title: label, onclick: () => onChoose(turn) },
    { "data-played": played, "data-picked": picked },
    winner && robot(winner, "glad"),
    money(turn.value),
    played && turn.daily_double && html("span.star", "★"),
  );
}

function roundTabs(game, shown, onChoose) {
  return game.log.rounds.map((round, index) => {
    const state = {
      "aria-pressed": String(index === shown),
      disabled: !game.log.turns.some((turn) => turn.round === index),
    };
    return html(
      "button",
      { id: `round-${index}`, onclick: () => onChoose(index) },
      state,
      ROUND_NAMES[round.name],
    );
  });
}
