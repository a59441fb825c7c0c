const { cells, lengths, depths, scale, passages } = JSON.parse(byId("data").textContent);
const STATUS = { not_tested: "not tested", failed: "failed", pending: "not asked yet", counted_apart: "counted apart" };
const MOST_LABELLED = 10;
const isDense = lengths.length > MOST_LABELLED || depths.length > 2 * MOST_LABELLED;
const buttons = new Map();

const percent = (share) => `${Math.round(100 * share)}%`;
const tenth = (value) => `${Math.round(10 * value) / 10}`;
const nameOf = (cell) => `${cell.length}-${cell.depth}-${cell.contestant}`;
const place = (cell) => `${cell.length.toLocaleString("en")} tokens, depth ${tenth(cell.depth)}%`;

function shortLength(length) {
  if (length >= 1e6) return `${tenth(length / 1e6)}M`;
  return length >= 1e4 ? `${Math.round(length / 1e3)}k` : `${length}`;
}

function paint(kind) {
  const isJudge = kind === "judge_score";
  byId("scale-low").textContent = isJudge ? "1" : "0%";
  byId("scale-high").textContent = isJudge ? "10" : "100%";
  for (const line of document.querySelectorAll("#explained span")) line.classList.toggle("chosen", line.dataset.score === kind);
  for (const [cell, button] of buttons) {
    const value = cell[kind];
    const share = isJudge ? (value - 1) / 9 : value;
    const said = value === null ? (STATUS[cell.status] ?? "no score") : isJudge ? tenth(value) : percent(value);
    button.className = value !== null ? "" : cell.status === "scored" ? "unscored" : cell.status;
    button.style.background = value === null ? "" : scale[Math.round(share * (scale.length - 1))];
    button.style.color = value === null ? "" : share > 0.5 ? "#000" : "#fff";
    button.textContent = isDense || value === null ? "" : said;
    button.title = `${place(cell)}: ${said}`;
    button.setAttribute("aria-label", `${cell.contestant}, ${button.title}`);
  }
}

function facts(pairs) {
  const known = pairs.filter(([, value]) => value);
  return element("dl", {}, ...known.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]));
}

function summary(cell) {
  if (cell.status !== "scored") return `This cell is ${STATUS[cell.status]}, so it is not scored.`;
  const scores = cell.strict === null ? `Found ${percent(cell.found)}` : `Lenient ${percent(cell.found)}, strict ${percent(cell.strict)}`;
  const judged = cell.judge_score === null ? "" : `, judge ${tenth(cell.judge_score)} of 10`;
  return `Sent ${cell.tokens.toLocaleString("en")} tokens, with the needle at ${tenth(cell.actual_depth)}%. ${scores}${judged}.`;
}

function show(name) {
  const cell = cells.find((one) => nameOf(one) === name);
  for (const [other, button] of buttons) button.setAttribute("aria-pressed", other === cell);
  const detail = byId("detail");
  detail.classList.toggle("open", Boolean(cell));
  if (!cell) return detail.replaceChildren(element("p", { className: "note" }, "Choose a cell to see its reply."));
  const close = () => {
    address.set({ cell: "" });
    buttons.get(cell).focus({ preventScroll: true });
  };
  detail.replaceChildren(
    element("button", { type: "button", onclick: close }, "Close"),
    element("h3", {}, `${cell.contestant}: ${place(cell)}`),
    element("p", { className: "note" }, summary(cell)),
    ...cell.runs.map((run) =>
      facts([
        ["Reply", run.reply === "" ? "(empty)" : run.reply],
        ["Answer", run.answer],
        ["Note", run.note],
        ["Question", run.question],
        ["Hidden", passages[run.item] ?? run.needles.join("\n")],
      ]),
    ),
  );
  detail.scrollTop = 0;
  buttons.get(cell).scrollIntoView({ block: "nearest" });
}

// One tab stop for each map; the arrow keys move within it.
function moveFocus(event, grid) {
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -lengths.length, ArrowDown: lengths.length }[event.key];
  const all = [...grid.querySelectorAll("button")];
  const next = step && all[all.indexOf(event.target) + step];
  if (!next) return;
  event.preventDefault();
  event.target.tabIndex = -1;
  next.tabIndex = 0;
  next.focus();
}

function heatmap(contestant) {
  const own = cells.filter((cell) => cell.contestant === contestant);
  const grid = element("div", { className: "map" });
  grid.style.gridTemplateColumns = `max-content repeat(${lengths.length}, minmax(0, 1fr))`;
  const label = (className, text, index, count, most) =>
    element("span", { className }, index % Math.ceil(count / most) ? "" : text);
  depths.forEach((depth, row) => {
    grid.append(label("depth", `${Math.round(depth)}%`, row, depths.length, 12));
    lengths.forEach((_, column) => {
      const cell = own[column * depths.length + row];
      const button = element("button", { type: "button", tabIndex: row + column ? -1 : 0, onclick: () => address.set({ cell: nameOf(cell) }) });
      buttons.set(cell, button);
      grid.append(button);
    });
  });
  const labels = lengths.map((length, column) => label("length", shortLength(length), column, lengths.length, 7));
  grid.append(element("span"), ...labels, element("span", { className: "axis" }, "Length in tokens; rows are depths"));
  grid.addEventListener("keydown", (event) => moveFocus(event, grid));
  return element("div", { className: "seat" }, element("h3", {}, contestant), grid);
}

const maps = byId("maps");
maps.classList.toggle("dense", isDense);
maps.append(...[...new Set(cells.map((cell) => cell.contestant))].map(heatmap));
byId("scale").style.background = `linear-gradient(to right, ${scale})`;
address.bind("score", byId("score"), paint);
address.watch(["cell"], show);
