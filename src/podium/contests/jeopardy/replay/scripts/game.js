// A log, cut into the moments that are shown one after another. Nothing here applies a rule.

const SECONDS = {
  opening: 4,
  round: 3,
  pick: 1.8,
  wager: 3.5,
  clue: 1.5,
  buzz: 1.8,
  verdict: 1.8,
  answer: 3,
  end: 0,
};
const CHARACTERS_A_SECOND = 28;
const LONGEST_READING_S = 60;

const playersOf = (entries) => entries.map((entry) => entry.player);
const entryOf = (entries, name) => entries.find((entry) => entry.player === name);
const clueText = (turn) => [turn.context, turn.clue, ...turn.choices].join(" ").trim();

class Game {
  constructor(log, { fromFile = false } = {}) {
    this.log = log;
    this.fromFile = fromFile;
    this.thoughts = {};
    this.seats = new Map(
      log.players.map((player, index) => [
        player.name,
        { ...player, index, color: seatColor(player, index) },
      ]),
    );
    // A moment's `place` is 0 for the opening, a clue's number, or one more for the standings.
    this.lastPlace = log.turns.length + 1;
    this.moments = [
      { kind: "opening", place: 0 },
      ...log.turns.flatMap((turn) => this.momentsOf(turn)),
      { kind: "end", place: this.lastPlace },
    ];
  }

  momentsOf(turn) {
    const moment = (kind, judged = 0) => ({ kind, turn, judged, place: turn.number });
    const final = this.isFinal(turn);
    return [
      !final && this.log.turns[turn.number - 2]?.round !== turn.round && moment("round"),
      !final && moment("pick"),
      (final || turn.daily_double) && moment("wager"),
      moment("clue"),
      turn.buzz_order.length > 0 && moment("buzz"),
      ...turn.events.map((_, index) => moment("verdict", index + 1)),
      moment("answer", turn.events.length),
    ].filter(Boolean);
  }

  isFinal(turn) {
    return this.log.rounds[turn.round].name === "final";
  }

  // A player's score on the lectern turns to the logged one when its verdict is shown.
  scoreAt({ kind, turn, judged }, name) {
    if (!turn) return kind === "end" ? this.log.scores[name] : 0;
    const settled = kind === "answer" || entryOf(turn.events.slice(0, judged), name);
    return (settled ? turn : this.log.turns[turn.number - 2])?.scores[name] ?? 0;
  }

  controlAt({ kind, turn }) {
    return kind === "answer" ? turn.control : turn?.picker;
  }

  addReasoning({ seed, turns }) {
    const fits = ([number, byPlayer]) =>
      this.log.turns[number - 1] && Object.keys(byPlayer).every((name) => this.seats.has(name));
    if (this.log.redacted) throw new LoadError("This log is redacted, so it shows no reasoning.");
    if (seed !== this.log.seed || !Object.entries(turns).every(fits)) {
      throw new LoadError(
        "That reasoning file belongs to another game. Open it together with its log.",
      );
    }
    this.thoughts = turns;
  }

  reasoningOf(turn, name) {
    const byPlayer = this.thoughts[turn.number] ?? {};
    return Object.hasOwn(byPlayer, name) ? byPlayer[name] : "";
  }
}

function seatColor({ color }, index) {
  return /^#([0-9a-f]{3}){1,2}$/i.test(color) ? color : PALETTE[index % PALETTE.length];
}

function secondsFor({ kind, turn, judged }) {
  let text = "";
  if (kind === "clue") text = clueText(turn);
  if (kind === "answer") text = rightAnswer(turn);
  if (kind === "verdict") {
    const said = entryOf(turn.responses, turn.events[judged - 1].player);
    text = said.response + said.quip;
  }
  return SECONDS[kind] + Math.min(LONGEST_READING_S, text.length / CHARACTERS_A_SECOND);
}
