const PAGE_SIZE = 20;
const part = (name) => byId(`evidence-${name}`);
const section = byId("evidence");
const packs = section.querySelectorAll(".evidence-details");
const embedded = JSON.parse(part("pictures").textContent);
const perPack = Number(part("questions").dataset.perPack);

// A reply is [name, outcome, text, note, worth, final answer]. See `_worths` in evidence.py.
const has = (question, ...outcomes) => question.replies.some(([, outcome]) => outcomes.includes(outcome));
// Without an answer key, an outcome is "answered", and replies can only differ.
const isMissed = (question) => has(question, "wrong", "no_answer") && !has(question, "answered");
const isScore = (worth) => typeof worth === "number";
const scoresDiffer = ({ replies }) => new Set(replies.map((reply) => reply[4]).filter(isScore)).size > 1;
const FILTERS = {
  All: () => true,
  Disagreements: (q) => q.differ || scoresDiffer(q),
  "No answer": (q) => has(q, "no_answer"),
  Failed: (q) => has(q, "failed"),
  "Everyone missed it": (q) => isMissed(q) && !has(q, "right", "failed"),
};
// The evidence's names in the address, in the order in which `draw` takes them.
const FIRST_PAGE = { page: "", row: "" };
const EVERYTHING = { search: "", show: "", a: "", b: "", ...FIRST_PAGE };

let questions = [];
let seats = [];
let matching = [];
let page = 0;

async function unpack(holder) {
  const binary = atob(holder.textContent);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).json();
}

const anchor = (question) => `#q-${encodeURIComponent(question.id)}`;
const isPlainClick = (event) => !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);

// A web address is shown as text, since a page fetches nothing.
function picture(place) {
  if (!place.startsWith("pictures/")) return text("context", place);
  return element("img", { className: "picture", loading: place in embedded ? "eager" : "lazy", src: embedded[place] ?? place, alt: `${place}, in the run's folder` });
}

function details(question) {
  const box = element("details", {}, element("summary", {}, "Prompt and reasoning"));
  const fill = async () => {
    const texts = (await unpack(packs[Math.floor(question.index / perPack)]))[question.index % perPack];
    const shown = new Set(question.replies.map(([name]) => name));
    for (const [kind, owners, words] of texts) {
      const names = owners.filter((name) => shown.has(name));
      if (!names.length) continue;
      const whose = names.length > 1 && owners.length === seats.length ? "everyone" : names.join(", ");
      box.append(element("h4", {}, `${kind}: ${whose}`), element("pre", { dir: "auto" }, words));
    }
    if (!texts.length) box.append(text("note", "No prompt was stored for this one."));
  };
  box.addEventListener("toggle", fill, { once: true });
  return box;
}

function article(question) {
  const label = question.row ? `Row ${count(question.row)}` : `No. ${count(question.index + 1)}`;
  const link = element("a", { href: anchor(question), title: "Link to this question" }, label);
  link.onclick = (event) => {
    if (!isPlainClick(event)) return;
    event.preventDefault();
    address.set({ row: question.id });
  };
  return element(
    "article",
    { tabIndex: -1 },
    element("h3", {}, link, question.category && element("span", {}, ...marked(question.category))),
    searched("context", question.context),
    searched("asked", question.text),
    ...(question.pictures ?? []).map(picture),
    question.answer && element("p", { className: "key" }, element("span", {}, "Answer "), ...marked(question.answer)),
    element("ul", { className: "replies" }, ...question.replies.map(reply)),
    packs.length > 0 && details(question),
  );
}

function show(wanted) {
  const pages = Math.max(1, Math.ceil(matching.length / PAGE_SIZE));
  page = Math.min(Math.max(0, Math.floor(wanted) || 0), pages - 1);
  const first = page * PAGE_SIZE;
  const shown = matching.slice(first, first + PAGE_SIZE);
  part("rows").replaceChildren(...shown.map(article));
  part("count").textContent = shown.length
    ? `Showing ${count(first + 1)} to ${count(first + shown.length)} of ${count(matching.length)}.`
    : "No question matches.";
  Object.assign(part("page"), { value: page + 1, max: pages });
  part("pages").textContent = count(pages);
  part("previous").disabled = page === 0;
  part("next").disabled = page === pages - 1;
  section.querySelector(".pager").hidden = pages === 1;
  for (const box of part("rows").querySelectorAll(":is(.context, .asked):has(mark)")) {
    box.scrollTop = box.querySelector("mark").offsetTop - box.clientHeight / 2;
  }
}

function searchable(question) {
  const { category, context, text, answer, replies } = question;
  return (question.words ??= [category, context, text, answer, ...replies.map(([, , said]) => said)].join("\n").toLowerCase());
}

// How far `a` is ahead of `b`; NaN if they differ with no better one, and null if either is unscored.
function lead(replies, a, b) {
  const [ours, theirs] = [a, b].map((seat) => replies.flatMap(([name, , , , worth]) => (name === seat && worth !== null ? [worth] : [])));
  if (!ours.length || !theirs.length) return null;
  const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;
  if (isScore(ours[0])) return Math.round(1e9 * (mean(ours) - mean(theirs)));
  if (typeof ours[0] === "string") return `${ours.sort()}` === `${theirs.sort()}` ? 0 : NaN;
  const points = ours.flat().flatMap(([opponent, won]) => (opponent === b ? [won] : []));
  return points.length ? mean(points) - 0.5 : null;
}

let paired = { key: null };

// Every question with only these two seats' replies.
function ofPair(a, b) {
  const key = JSON.stringify([a, b]);
  const narrowed = (question) => {
    const replies = question.replies.filter(([name]) => name === a || name === b);
    return { ...question, replies, words: null, differ: true, lead: lead(replies, a, b) };
  };
  if (paired.key !== key) paired = { key, rows: questions.map(narrowed) };
  return paired.rows;
}

const isDifference = (by) => by !== null && by !== 0;

function countDifferences(rows, a, b) {
  const tally = (passes) => rows.filter((question) => passes(question.lead)).length;
  const [differ, won, lost, unscored] = [isDifference, (by) => by > 0, (by) => by < 0, (by) => by === null].map(tally);
  const sides = won + lost ? `: ${a} is ahead on ${count(won)}, and ${b} on ${count(lost)}` : "";
  const rest = unscored ? ` Left out: ${count(unscored)} not scored for both.` : "";
  return `They differ on ${count(differ)} of ${count(rows.length - unscored)}${sought ? " found" : ""}${sides}.${rest}`;
}

function find(search, filter, a, b) {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  // The longest first, since one word may begin another.
  const patterns = search.split(/\s+/).filter(Boolean).sort((x, y) => y.length - x.length).map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  sought = words.length ? new RegExp(`(${patterns.join("|")})`, "giu") : null;
  if (part("search").value !== search) part("search").value = search;

  const isPair = a !== b && seats.includes(a) && seats.includes(b);
  const searchHits = (isPair ? ofPair(a, b) : questions).filter((q) => words.every((word) => searchable(q).includes(word)));
  const found = isPair ? searchHits.filter((q) => isDifference(q.lead)) : searchHits;
  part("pair-count").textContent = isPair ? countDifferences(searchHits, a, b) : a && a === b ? "Choose two different seats." : "";
  part("clear").hidden = !(a || b);
  const chosen = Object.hasOwn(FILTERS, filter) ? filter : "All";
  for (const input of part("filters").querySelectorAll("input")) {
    const passing = found.filter(FILTERS[input.value]);
    if (input.value === chosen) matching = passing;
    input.disabled = !passing.length && input.value !== chosen && input.value !== "All";
    input.parentNode.lastChild.textContent = count(passing.length);
  }
}

function draw(search, filter, a, b, wanted, row) {
  find(search, filter, a, b);
  const isLinked = (question) => question.id === row;
  const place = row ? matching.findIndex(isLinked) : -1;
  if (place < 0 && row && questions.some(isLinked)) return address.set({ ...EVERYTHING, row }, { replace: true });
  show(place < 0 ? wanted - 1 : place / PAGE_SIZE);
  if (place < 0) return;
  const target = part("rows").children[place % PAGE_SIZE];
  target.classList.add("linked");
  target.focus({ preventScroll: true });
  target.scrollIntoView();
}

function turnTo(wanted) {
  const number = Math.min(Math.floor(wanted) || 0, part("page").max - 1) + 1;
  address.set({ ...FIRST_PAGE, page: number > 1 ? number : "" });
  part("page").value = page + 1;
  section.scrollIntoView();
  part("rows").firstChild.focus({ preventScroll: true });
}

// A question's own link has the short form #q-ID.
function followLink() {
  const linked = location.hash.startsWith("#q-") && questions.find((question) => anchor(question) === location.hash);
  if (linked) address.set({ row: linked.id }, { replace: true });
}

// A cell of the grid, or the names in a row of the table.
function linkPair(holder) {
  const { a, b } = holder.dataset;
  if (!seats.includes(a) || !seats.includes(b)) return;
  const label = `See where ${a} and ${b} differ`;
  for (const cell of holder.cells ? holder.querySelectorAll(".name") : [holder]) {
    cell.append(element("a", { href: `#${new URLSearchParams({ a, b })}`, title: cell.title ? `${cell.title}\n${label}` : label }, ...cell.childNodes));
  }
  holder.classList.add("pair");
  holder.closest("section").classList.add("has-pairs");
  holder.onclick = (event) => {
    if (!isPlainClick(event)) return;
    event.preventDefault();
    address.set({ ...EVERYTHING, a, b });
    section.scrollIntoView();
    section.focus({ preventScroll: true });
  };
}

function addControls() {
  const turned = Object.keys(FIRST_PAGE);
  const radio = (value) => element("label", {}, element("input", { type: "radio", name: "evidence", value }), value, element("span"));
  part("filters").append(...Object.keys(FILTERS).map(radio));
  address.bind("show", part("filters"), undefined, turned);
  for (const side of ["a", "b"]) {
    part(side).append(...seats.map((seat) => new Option(seat, seat)));
    address.bind(side, part(side), undefined, turned);
  }
  part("pair").hidden = seats.length < 2;
  part("clear").onclick = () => address.set({ ...FIRST_PAGE, a: "", b: "" });
  // One search is one step back, however many keys it took.
  part("search").oninput = ({ target: { value } }) => address.set({ ...FIRST_PAGE, search: value }, { replace: Boolean(sought && value) });
  part("previous").onclick = () => turnTo(page - 1);
  part("next").onclick = () => turnTo(page + 1);
  part("page").onchange = () => turnTo(part("page").value - 1);
  document.querySelectorAll("[data-a]").forEach(linkPair);
  for (const linked of document.querySelectorAll(".has-pairs")) {
    (linked.querySelector(".fold") ?? linked).append(text("note pair-hint", "Click a pair to see the rows where the two differ."));
  }
}

unpack(part("questions")).then((unpacked) => {
  questions = unpacked;
  questions.forEach((question, index) => (question.index = index));
  seats = [...new Set(questions.flatMap(({ replies }) => replies.map(([name]) => name)))].filter(Boolean);
  addControls();
  const names = Object.keys(EVERYTHING);
  address.watch(names, draw);
  addEventListener("hashchange", followLink);
  followLink();
  // A link to part of the evidence opens there. A reload keeps its own place.
  const isOpened = performance.getEntriesByType("navigation")[0]?.type === "navigate";
  if (isOpened && !address.get("row") && names.some(address.get)) section.scrollIntoView();
  section.removeAttribute("aria-busy");
});
