// Shows a log's text, with its formulas as maths and its prices as prices.

const FORMULAS =
  /\\\$|\$\$([^]{1,4000}?)\$\$|\\\[([^]{1,4000}?)\\\]|\\\(([^]{1,4000}?)\\\)|\$((?:\\[^]|[^$\\]){1,2000})\$(?!\d)/g;
// Searching costs more than linear time at worst, and nobody reads this much on a quiz show.
const LONGEST_TYPESET = 100_000;

function prose(spec, text) {
  return html(`${spec}.prose`, text.length > LONGEST_TYPESET ? text : withMaths(text));
}

function withMaths(text) {
  const parts = [];
  let done = 0;
  FORMULAS.lastIndex = 0;
  for (let match; (match = FORMULAS.exec(text));) {
    const [whole, doubled, bracketed, parenthesised, single] = match;
    if (single && !readsAsMaths(single)) {
      FORMULAS.lastIndex = match.index + 1;
      continue;
    }
    const source = doubled ?? bracketed ?? parenthesised ?? single;
    parts.push(
      text.slice(done, match.index),
      source ? (typeset(source, doubled ?? bracketed) ?? whole) : "$",
    );
    done = FORMULAS.lastIndex;
  }
  // A short answer is often a formula with no delimiters.
  const bare = !done && /\\[a-zA-Z]{2}|[_^]\{/.test(text) && !hasWords(text) && typeset(text);
  return bare && !bare.querySelector(".source") ? [bare] : [...parts, text.slice(done)];
}

const hasWords = (source) => /(^|\s)[a-z]{3,}\b/i.test(source.replace(/\\[a-z]+\{[^{}]*\}/gi, ""));

// What lies between two dollar signs may be the words between two prices.
function readsAsMaths(source) {
  const marked = /[\\^_=]/.test(source);
  if (/^\d/.test(source) && (/\s$/.test(source) || !marked) && /\s[a-z]{2,}\b/i.test(source))
    return false;
  return marked || (source === source.trim() && !hasWords(source.slice(1)));
}

// Gives null for a formula that cannot be read. Browsers do not wrap MathML, so it is cut into
// pieces, after each sign at which a line may break.
function typeset(source, displayed) {
  let nodes;
  try {
    nodes = new Formula(source).row(undefined);
  } catch (error) {
    if (error instanceof UnreadableLatex) return null;
    throw error;
  }
  const pieces = [[]];
  for (const node of nodes) {
    const before = pieces.at(-1).at(-1);
    const afterOperand =
      before && (before.localName !== "mo" || /[)\]}|!]/.test(before.textContent));
    pieces.at(-1).push(node);
    if (node.localName !== "mo" || !/^[=+−<>≤≥≈≡→⇒,×]$/.test(node.textContent)) continue;
    node.setAttribute("form", afterOperand ? "infix" : "prefix");
    if (afterOperand) pieces.push([]);
  }
  const style = { displaystyle: String(Boolean(displayed)) };
  return html(
    displayed ? "span.formula" : "span",
    pieces.map((piece) => [mathml("math", style, piece), html("wbr")]),
  );
}
