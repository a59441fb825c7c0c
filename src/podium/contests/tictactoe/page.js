const PLAY_EVERY_MS = 1100;
const styled = (tag, className, ...children) => element(tag, { className }, ...children);
const data = JSON.parse(byId("data").textContent);
const games = data.pairings.flatMap((pairing) => pairing.games);
// `step` is how many of the game's turns are on the board.
const state = { game: games[0], step: 0, timer: null };

function listGames() {
  for (const pairing of data.pairings) {
    const group = element("optgroup", { label: pairing.name });
    for (const game of pairing.games) {
      const blunders = game.turns.filter((turn) => turn.blunder).length;
      const count = blunders ? `, ${blunders} blunder${blunders > 1 ? "s" : ""}` : "";
      const label = `Game ${game.number}: ${game.outcome}${count}`;
      group.append(new Option(label, games.indexOf(game)));
    }
    byId("game").append(group);
  }
}

function openGame(game) {
  pause();
  state.game = game;
  byId("players").replaceChildren(
    ...["X", "O"].map((mark) => element("li", {}, styled("b", mark, mark), game.players[mark])),
  );
  const buttons = [element("button", {}, "Start"), ...game.turns.map(moveButton)];
  buttons.forEach((button, step) => button.addEventListener("click", () => stepTo(step)));
  byId("moves").replaceChildren(...buttons);
}

function moveButton(turn, index) {
  const isIllegal = turn.replies.some((reply) => reply.fault);
  const button = element("button", {}, `${index + 1} `, styled("b", turn.mark, turn.mark));
  if (isIllegal) button.append(element("i", {}, "!"));
  if (turn.blunder) button.append(element("i", {}, "??"));
  const notes = `${isIllegal ? ", illegal move" : ""}${turn.blunder ? ", blunder" : ""}`;
  button.ariaLabel = `Turn ${index + 1}: ${turn.mark} ${turn.played}${notes}`;
  return button;
}

function drawBoard({ game, step }) {
  const marks = new Map();
  const classes = new Map();
  const note = (cell, name) => classes.set(`${cell}`, `${classes.get(`${cell}`) ?? ""} ${name}`);
  game.opening.forEach((cell, index) => {
    marks.set(`${cell}`, "XO"[index % 2]);
    note(cell, "opening");
  });
  for (const turn of game.turns.slice(0, step)) marks.set(`${turn.cell}`, turn.mark);
  const latest = game.turns[step - 1];
  if (latest) note(latest.cell, latest.blunder ? "latest blunder" : "latest");
  latest?.better.forEach((cell) => note(cell, "better"));
  if (step === game.turns.length) game.line.forEach((cell) => note(cell, "line"));

  const upTo = (count) => Array.from({ length: count }, (_, index) => index + 1);
  const parts = ["", ...upTo(data.columns)].map((column) => element("small", {}, column));
  const spoken = [];
  for (const row of upTo(data.rows)) {
    const cells = upTo(data.columns).map((column) => {
      const mark = marks.get(`${row},${column}`) ?? "";
      return styled("div", `cell ${mark} ${classes.get(`${row},${column}`) ?? ""}`, mark);
    });
    parts.push(element("small", {}, row), ...cells);
    spoken.push(`Row ${row}: ${cells.map((cell) => cell.textContent || "empty").join(" ")}.`);
  }
  byId("board").replaceChildren(...parts);
  byId("board").ariaLabel = spoken.join(" ");
}

function describe({ game, step }) {
  const turn = game.turns[step - 1];
  if (!turn) {
    const start = game.opening.length ? "The game starts from this opening." : "The board is empty.";
    return [element("h3", {}, start), element("p", {}, `${game.players.X} moves first, as X.`)];
  }
  const parts = [element("h3", {}, `${game.players[turn.mark]} ${turn.played}`)];
  if (turn.verdict) parts.push(styled("p", turn.better.length ? "bad" : "good", turn.verdict));
  if (step === game.turns.length) parts.push(styled("p", "outcome", `${game.outcome}.`));
  return [...parts, ...turn.replies.map(showReply)];
}

function showReply(reply, index, all) {
  const title = all.length > 1 ? `Reply ${index + 1} of ${all.length}` : "Reply";
  const shown = styled("div", "reply", styled("p", "note", `${title}, ${reply.facts}`));
  const scrolling = (text) => element("pre", { tabIndex: 0 }, text);
  if (reply.reasoning) {
    const summary = element("summary", {}, "Reasoning");
    shown.append(element("details", {}, summary, scrolling(reply.reasoning)));
  }
  if (reply.text) shown.append(scrolling(reply.text));
  if (reply.fault) shown.append(styled("p", "bad", `Illegal. ${reply.fault}`));
  return shown;
}

const withinGame = (step) => Math.max(0, Math.min(state.game.turns.length, step));

// Back leads to the game before, not to the move before.
function show(step) {
  address.set({ step: withinGame(step) || "" }, { replace: true });
}

function draw(step) {
  const last = state.game.turns.length;
  state.step = withinGame(step);
  drawBoard(state);
  byId("detail").replaceChildren(...describe(state));
  [...byId("moves").children].forEach((button, index) => {
    button.ariaCurrent = `${index === state.step}`;
  });
  // A disabled button would lose the keyboard's focus.
  byId("previous").ariaDisabled = `${state.step === 0}`;
  byId("next").ariaDisabled = `${state.step === last}`;
  if (state.step === last) pause();
}

function stepTo(step) {
  pause();
  show(step);
}

function pause() {
  clearInterval(state.timer);
  state.timer = null;
  byId("play").textContent = "Play";
}

function play() {
  state.timer = setInterval(() => show(state.step + 1), PLAY_EVERY_MS);
  byId("play").textContent = "Pause";
  show(state.step === state.game.turns.length ? 0 : state.step + 1);
}

function onKey(event) {
  const change = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const isOurs = event.target === document.body || byId("replay").contains(event.target);
  if (!change || !isOurs || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  stepTo(state.step + change);
}

if (games.length) {
  byId("board").style.setProperty("--columns", data.columns);
  document.querySelector(".stage").classList.toggle("large", data.columns > 4);
  listGames();
  byId("previous").addEventListener("click", () => stepTo(state.step - 1));
  byId("next").addEventListener("click", () => stepTo(state.step + 1));
  byId("play").addEventListener("click", () => (state.timer ? pause() : play()));
  document.addEventListener("keydown", onKey);
  address.bind("game", byId("game"), (place) => openGame(games[place]), ["step"]);
  address.watch(["game", "step"], (_, step) => draw(parseInt(step) || 0));
}
