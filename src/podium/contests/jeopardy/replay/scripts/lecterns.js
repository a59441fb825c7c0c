// The row of players, with their scores and who has control.

function drawLecterns(game, moment) {
  const row = byId("lecterns");
  row.classList.toggle("crowded", game.seats.size > 4);
  refill(
    row,
    [...game.seats.values()].map((seat) => lectern(game, moment, seat)),
  );
}

function lectern(game, moment, seat) {
  const { kind, turn, judged } = moment;
  const event = turn && entryOf(turn.events.slice(0, judged), seat.name);
  const place = ["buzz", "verdict"].includes(kind) ? turn.buzz_order.indexOf(seat.name) + 1 : 0;
  const won = kind === "end" && game.log.winners.includes(seat.name);
  const inControl = game.controlAt(moment) === seat.name;
  let mood = place ? "keen" : "calm";
  if (event || won) mood = won || event.correct ? "glad" : "glum";
  const fresh = kind === "verdict" && event === turn.events[judged - 1];
  return html(
    "li.lectern",
    { "--seat": seat.color, "data-mood": mood, "data-control": inControl, "data-fresh": fresh },
    html(
      "div.top",
      (inControl || won) && html("span.control", won ? "Winner" : "Control"),
      robot(seat, mood),
      event
        ? html("span.swing.money", swing(event))
        : place > 0 && html("span.swing", `Buzz ${place}`),
    ),
    html(
      "div.desk",
      html("div.score", money(game.scoreAt(moment, seat.name))),
      seatName(seat),
      kindTag(seat),
    ),
  );
}
