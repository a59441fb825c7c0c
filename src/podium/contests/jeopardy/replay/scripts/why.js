// The pop-up with everything that is known about one answer.

function showWhy(game, turn, seat) {
  const said = entryOf(turn.responses, seat.name);
  const reasoning = game.reasoningOf(turn, seat.name);
  const timing = said.latency === null ? "" : `, in ${said.latency.toFixed(1)} s`;
  const grader = GRADERS.get(said.method);
  const reason = said.reason ? `: ${said.reason}` : ".";
  const absent = game.log.redacted
    ? "Redacted."
    : "None was recorded, or the reasoning file is not loaded.";
  const sections = [
    ["Response", `${spelledOut(turn, said.response)}\n${sureness(said)}${timing}`.trim()],
    ["Explanation", said.explanation],
    [seat.native_reasoning || !reasoning ? "Reasoning" : "Reasoning summary", reasoning || absent],
    [
      "Verdict",
      mishap(said) || (grader && `${said.correct ? "Right" : "Wrong"}, ${grader}${reason}`),
    ],
    ["The clue's rationale", turn.rationale],
    ["Player", `${seat.model}\n${SEAT_KINDS[seat.kind].meaning}`],
  ].filter(([, text]) => text);
  byId("why-title").textContent = `${seat.name} on clue ${turn.number}`;
  refill(
    byId("why-body"),
    sections.flatMap(([title, text]) => [html("h3.eyebrow", title), prose("p", text)]),
  );
  byId("why").style.setProperty("--seat", seat.color);
  byId("why").showModal();
  byId("why-body").scrollTop = 0;
}
