// The full-stage cards: the opening, a new round, and wagers.

function titleCard(kind, eyebrow, title, ...rest) {
  return html(
    `section.title-card.${kind}`,
    html("div", html("p.eyebrow", eyebrow), html("h2", title), rest),
  );
}

function openingScene(game) {
  const cast = [...game.seats.values()].map((seat) =>
    html(
      "li",
      { "--seat": seat.color },
      seatName(seat),
      html("p.note", seat.model),
      html("p.note", SEAT_KINDS[seat.kind].meaning),
    ),
  );
  return titleCard(
    "opening",
    "Podium presents",
    "Who knows what they don’t know?",
    html(
      "p.lead",
      "The surest player answers first. Right wins the money, wrong loses it, and a pass is free.",
    ),
    html("ul.plaques", cast),
    html("p.note.keys", "Space plays and pauses · ← and → move between clues · B shows the board"),
  );
}

function roundScene(game, turn) {
  const { name, categories, values } = game.log.rounds[turn.round];
  return titleCard(
    "round",
    `${dollars(values[0])} to ${dollars(values.at(-1))}`,
    ROUND_NAMES[name],
    html("p.lead", `${name === "double" ? "The values double. " : ""}${turn.picker} picks first.`),
    html(
      "ul.plaques",
      categories.map((category, index) => html("li.name", { "--order": index }, category)),
    ),
  );
}

function wagerScene(game, turn) {
  const final = game.isFinal(turn);
  const plaques = turn.wagers.map((wager, index) => {
    const seat = game.seats.get(wager.player);
    const note = html(wager.how === "chosen" ? "p.note" : "p.mishap", wagerNote(wager));
    return html(
      "li",
      { "--seat": seat.color, "--order": index },
      html("p", seatName(seat), " wagers"),
      money(wager.amount),
      note,
    );
  });
  const out = final ? [...game.seats.keys()].filter((name) => !entryOf(turn.wagers, name)) : [];
  return titleCard(
    final ? "final" : "daily-double",
    turn.category,
    final ? ROUND_NAMES.final : "Daily Double",
    plaques.length ? html("ul.plaques", plaques) : html("p.lead", SKIPPED_FINAL),
    plaques.length > 0 &&
      out.length > 0 &&
      html("p.note", `With no money to wager: ${listed(out)}`),
  );
}
