// What the page says about a game, on screen and to a screen reader.

const ROUND_NAMES = { jeopardy: "Round one", double: "Round two", final: "The Final" };
const SEAT_KINDS = {
  stated: { label: "", meaning: "States its own confidence." },
  logprob: { label: "log-prob", meaning: "Its confidence is read from log-probabilities." },
  function: { label: "function", meaning: "A Python function, which does not pick or wager." },
  simulated: { label: "simulated", meaning: "A simulated player, not a model." },
};
const GRADERS = new Map([
  ["rule", "by rule"],
  ["estimate", "by a lexical estimate"],
  ["model", "by the judge model"],
]);
const NO_ANSWERS = new Map([
  ["cut off", "cut off at its token limit"],
  ["malformed", "malformed reply"],
  ["late", "late, out of time"],
  ["empty", "empty reply"],
]);
const SKIPPED_FINAL = "The Final is skipped: nobody has money to wager.";

const dollars = (amount) => `${amount < 0 ? "−" : ""}$${Math.abs(amount).toLocaleString("en-US")}`;
const swing = (event) =>
  event.change ? `${event.change > 0 ? "+" : ""}${dollars(event.change)}` : "$0";
const listed = (items) => new Intl.ListFormat("en-GB").format(items);
const sureness = ({ confidence }) =>
  confidence === null ? "no confidence" : `${Math.round(confidence)}% sure`;
const roundName = (game, index) => ROUND_NAMES[game.log.rounds[index].name];
const optionLetter = (index) => String.fromCharCode(65 + index);

// "B" becomes "B. The option's text".
function spelledOut(turn, text) {
  const index = turn.choices.findIndex((_, at) => optionLetter(at) === text.trim());
  return index < 0 ? text : `${optionLetter(index)}. ${turn.choices[index]}`;
}

const rightAnswer = (turn) => turn.answers.map((answer) => spelledOut(turn, answer)).join(" / ");

function pickLine(turn) {
  const clue = `${turn.category} for ${dollars(turn.value)}`;
  if (turn.pick === "invalid") return `${turn.picker} made an invalid pick, and gets ${clue}`;
  return `${turn.picker} ${turn.pick === "automatic" ? "is given" : "picks"} ${clue}`;
}

function wagerNote({ how, asked, lowest, highest }) {
  const range = `${dollars(lowest)} to ${dollars(highest)}`;
  return {
    chosen: `Could wager ${range}`,
    clamped: `${asked === null ? "Clamped" : `Asked for ${dollars(asked)}; clamped`} to the range ${range}`,
    unreadable: "Unreadable wager, so the minimum",
    automatic: "Does not wager, so the minimum",
    failed: "The call failed, so the wager is void",
  }[how];
}

function mishap(said) {
  if (said.failure) return `Failed: ${said.failure}. Not scored.`;
  return said.no_answer && `No answer: ${NO_ANSWERS.get(said.no_answer) ?? said.no_answer}`;
}

function resultLine({ complete, winners }) {
  if (!complete) return "This game is not finished";
  if (!winners.length) return "No winner";
  return `${listed(winners)} ${winners.length > 1 ? "share the win" : "wins"}`;
}

function noticesFor(log) {
  return [
    !log.complete &&
      `Incomplete: this game stopped after ${log.turns.length} of its clues. “podium resume” finishes it.`,
    log.redacted &&
      "Redacted: clues, answers and replies were removed. Categories, confidences and scores remain.",
  ].filter(Boolean);
}

function placeName(game, { kind, turn }) {
  if (turn)
    return `${roundName(game, turn.round)} · Clue ${turn.number} of ${game.log.turns.length}`;
  if (kind === "opening") return "The players";
  return game.log.complete ? "Final standings" : "Standings so far";
}

function narration(game, moment) {
  const { kind, turn, judged } = moment;
  const names = [...game.seats.keys()];
  const scores = () =>
    names.map((name) => `${name} ${dollars(game.scoreAt(moment, name))}`).join(", ");
  const wagers = () =>
    turn.wagers.map((one) => `${one.player} wagers ${dollars(one.amount)}. ${wagerNote(one)}.`);
  return {
    opening: () => `Playing today: ${listed(names)}.`,
    round: () =>
      `${roundName(game, turn.round)}: ${listed(game.log.rounds[turn.round].categories)}.`,
    pick: () => pickLine(turn),
    wager: () =>
      `${turn.daily_double ? "Daily Double" : "The Final"}: ${turn.category}. ${wagers().join(" ") || SKIPPED_FINAL}`,
    clue: () => clueText(turn) || "The clue is redacted.",
    buzz: () =>
      `Buzzing: ${turn.buzz_order.map((name) => `${name}, ${sureness(entryOf(turn.responses, name))}`).join("; ")}.`,
    verdict() {
      const event = turn.events[judged - 1];
      const said = entryOf(turn.responses, event.player);
      return `${event.player}: ${mishap(said) || said.response} ${event.correct ? "Right" : "Wrong"}, ${swing(event)}.`;
    },
    answer: () =>
      `Clue ${turn.number}. ${turn.clue} The answer: ${rightAnswer(turn) || "redacted"}. Scores: ${scores()}.`,
    end: () => `${resultLine(game.log)}. ${scores()}.`,
  }[kind]();
}
