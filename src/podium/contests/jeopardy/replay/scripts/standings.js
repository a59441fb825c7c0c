// The last scene: the result, the ranking, and each score from clue to clue.

const CONFETTI_PIECES = 36;

function standingsScene(game) {
  const { log } = game;
  const ranked = [...game.seats.values()].sort((a, b) => log.scores[b.name] - log.scores[a.name]);
  return html(
    "section.standings",
    log.winners.length > 0 && confetti(),
    html("h2", { "data-long": resultLine(log).length > 36 }, resultLine(log)),
    html(
      "ol.ranking",
      { tabindex: 0, "aria-label": "Ranking" },
      ranked.map((seat) => standing(log, seat)),
    ),
    log.turns.length > 0 && scoreChart(game),
  );
}

function standing(log, seat) {
  const score = log.scores[seat.name];
  const rank = 1 + log.players.filter((other) => log.scores[other.name] > score).length;
  const events = log.turns.flatMap((turn) => entryOf(turn.events, seat.name) ?? []);
  const right = events.filter((event) => event.correct).length;
  const won = log.winners.includes(seat.name);
  const tally = `${right} right, ${events.length - right} wrong${seat.failed ? `, ${seat.failed} failed` : ""} `;
  return html(
    "li",
    { "--seat": seat.color, "data-won": won },
    html("span.rank", String(rank)),
    robot(seat, won ? "glad" : "calm"),
    html("div", seatName(seat), html("p.note", tally, kindTag(seat))),
    money(score),
  );
}

function scoreChart({ log, seats }) {
  const lines = [...seats.keys()].map((name) => [0, ...log.turns.map((turn) => turn.scores[name])]);
  const top = lines.flat().reduce((a, b) => Math.max(a, b));
  const bottom = lines.flat().reduce((a, b) => Math.min(a, b));
  const depth = (score) => (100 * (top - score)) / (top - bottom || 1);
  const ticks = [...new Set([top, 0, bottom])].filter(
    (score) => score === 0 || Math.abs(depth(score) - depth(0)) > 9,
  );
  const paths = [...seats.values()].map((seat) => {
    const points = lines[seat.index].map((score, clue) => `${clue},${depth(score)}`).join(" ");
    return svg("polyline", { points, "--seat": seat.color });
  });
  return html(
    "figure.chart",
    html("figcaption.eyebrow", "Scores, clue by clue"),
    html(
      "div.plot",
      { "aria-hidden": "true" },
      ticks.map((score) =>
        html("span.tick", { "--depth": `${depth(score)}%` }, html("span", dollars(score))),
      ),
      svg("svg", { viewBox: `0 0 ${log.turns.length} 100`, preserveAspectRatio: "none" }, paths),
    ),
  );
}

function confetti() {
  const piece = (_, index) =>
    html("i", {
      "--across": `${(index * 37) % 100}%`,
      "--order": index % 9,
      "--seat": PALETTE[index % 6],
    });
  return html("div.confetti", Array.from({ length: CONFETTI_PIECES }, piece));
}
