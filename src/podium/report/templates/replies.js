// Shows one reply in the evidence, with the search's matches marked.
// A reply that is longer, in characters or in lines, is folded to its start, its matches and its end.
const LONG = 400, MOST_LINES = 10, START = 90, END = 160, AROUND = 40;
const OUTCOMES = { right: "✓ Right", wrong: "✗ Wrong", no_answer: "No answer", failed: "Failed" };
// Finds the search's words, or is null.
let sought = null;

const count = (number) => number.toLocaleString("en");
const text = (className, words) => words && element("p", { className, dir: "auto" }, words);
const marked = (words) => (sought ? words.split(sought).map((piece, at) => (at % 2 ? element("mark", {}, piece) : piece)) : [words]);
const searched = (className, words) => words && element("p", { className, dir: "auto" }, ...marked(words));

function excerpt(said) {
  const matches = sought ? [...said.matchAll(sought)] : [];
  const firsts = new Map(matches.reverse().map((match) => [match[0].toLowerCase(), match])).values();
  const around = [...firsts].map((match) => [match.index - AROUND, match.index + match[0].length + AROUND]);
  const spans = [[0, START], ...around, [said.length - END, said.length]].sort(([a], [b]) => a - b);
  // Between words if there is a gap nearby, and never inside a character.
  const later = (at) => {
    const gap = said.slice(at, at + 20).search(/\s/);
    return at + (gap < 0 ? Number(/[\udc00-\udfff]/.test(said[at] ?? "")) : gap);
  };
  let shown = "";
  let reached = 0;
  for (const [from, to] of spans.map((span) => span.map((at) => (at > 0 ? later(at) : 0)))) {
    shown += (from > reached ? " … " : "") + said.slice(Math.max(from, reached), Math.max(to, reached));
    reached = Math.max(to, reached);
  }
  return shown.replace(/\s+/g, " ");
}

function longReply(said, final) {
  const shown = searched("said", excerpt(said) || " ");
  const more = `Show all ${count(said.length)} characters`;
  const button = element("button", { type: "button", className: "more", ariaExpanded: "false" }, more);
  button.onclick = () => {
    const opens = button.ariaExpanded === "false";
    shown.replaceChildren(...marked(opens ? said : excerpt(said)));
    Object.assign(button, { ariaExpanded: `${opens}`, textContent: opens ? "Show less" : more });
    if (!opens) button.scrollIntoView({ block: "nearest" });
  };
  return [final && element("p", { className: "key", dir: "auto" }, element("span", {}, "Final answer "), ...marked(final)), shown, button];
}

function reply([name, outcome, said, how, , final = null]) {
  const badge = outcome in OUTCOMES && element("span", { className: `badge ${outcome}` }, OUTCOMES[outcome]);
  const heading = element("p", { className: "who" }, badge, element("b", {}, name));
  const isLong = said && (said.length > LONG || said.split("\n").length > MOST_LINES);
  return element("li", {}, heading, ...(isLong ? longReply(said, final) : [searched("said", said)]), text("note", how));
}
