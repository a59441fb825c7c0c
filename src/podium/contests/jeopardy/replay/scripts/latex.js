// Turns one LaTeX formula into MathML nodes. A command that it does not know stays as source.

class UnreadableLatex extends Error {}

const DEEPEST_NESTING = 40;
const operator = (sign, stretchy = "false") => mathml("mo", { stretchy }, sign);
const upright = (text) => mathml("mi", { mathvariant: "normal" }, text);
const gap = (width) => mathml("mspace", { width });
const fenced = (open, inside, close) =>
  mathml("mrow", open && operator(open, "true"), inside, close && operator(close, "true"));

class Formula {
  constructor(source) {
    this.tokens = source.match(/\\[a-zA-Z]+|\\[^]|\d+(?:\.\d+)?|[^]/gu) ?? [];
    this.at = 0;
    this.depth = 0;
  }

  peek() {
    while (this.tokens[this.at]?.trim() === "") this.at++;
    return this.tokens[this.at];
  }

  take() {
    if (this.peek() === undefined) throw new UnreadableLatex();
    return this.tokens[this.at++];
  }

  // The nodes up to one of `ends`, which is left unread. `undefined` is the formula's end.
  row(...ends) {
    const nodes = [];
    while (!ends.includes(this.peek())) nodes.push(this.scripted());
    return nodes;
  }

  closedBy(end) {
    const nodes = this.row(end);
    this.take();
    return mathml("mrow", nodes);
  }

  scripted() {
    const isScript = () => ["^", "_"].includes(this.peek());
    const base = isScript() ? mathml("mrow") : this.atom();
    const scripts = {};
    while (this.peek() === "\\limits") this.take();
    while (isScript() && !scripts[this.peek()]) scripts[this.take()] = this.argument();
    const { _: below, "^": above } = scripts;
    if (!below && !above) return base;
    const stacked =
      base.localName === "mo" && /^([∑∏⋃⋂⨁]|lim.*|max|min|sup|inf)$/.test(base.textContent);
    if (stacked) base.setAttribute("movablelimits", "true");
    const [both, low, high] = stacked
      ? ["munderover", "munder", "mover"]
      : ["msubsup", "msub", "msup"];
    return mathml(below && above ? both : below ? low : high, base, below, above);
  }

  // Without braces, an argument is one character: \frac12 is a half.
  argument() {
    const token = this.peek();
    if (/^\d./.test(token)) this.tokens.splice(this.at, 1, token[0], token.slice(1));
    return this.atom();
  }

  // The source between the next pair of braces.
  verbatim() {
    if (this.peek() !== "{") return this.take();
    const start = ++this.at;
    for (let open = 1; open > 0;) {
      const token = this.take();
      if (token === "{") open++;
      if (token === "}") open--;
    }
    return this.tokens.slice(start, this.at - 1).join("");
  }

  atom() {
    if (++this.depth > DEEPEST_NESTING) throw new UnreadableLatex();
    const token = this.take();
    const node =
      token.length > 1 && token[0] === "\\" ? this.command(token.slice(1)) : this.plain(token);
    this.depth--;
    return node;
  }

  plain(token) {
    if (token === "{") return this.closedBy("}");
    if (token === "}") throw new UnreadableLatex();
    if (token === "~") return gap("0.3em");
    if (token === "/") return upright(token);
    if (/^\d/.test(token)) return mathml("mn", token);
    return /\p{L}/u.test(token)
      ? mathml("mi", token)
      : operator({ "-": "−", "'": "′", "*": "∗" }[token] ?? token);
  }

  command(name) {
    if (LATEX_LETTERS.has(name)) return mathml("mi", LATEX_LETTERS.get(name));
    if (LATEX_UPRIGHT.has(name)) return upright(LATEX_UPRIGHT.get(name));
    if (LATEX_OPERATORS.has(name)) return operator(LATEX_OPERATORS.get(name));
    if (LATEX_FUNCTIONS.has(name))
      return mathml("mo", { lspace: "0.15em", rspace: "0.15em" }, name.replace("bmod", "mod"));
    if (LATEX_SPACES.has(name) || !name.trim()) return gap(LATEX_SPACES.get(name) ?? "0.3em");
    if (LATEX_UNSEEN.has(name)) return mathml("mrow");
    if (LATEX_TEXT.has(name)) return mathml("mtext", this.verbatim().replaceAll(" ", "\u00a0"));
    if (LATEX_ALPHABETS.has(name)) return restyled(this.argument(), ...LATEX_ALPHABETS.get(name));
    if (LATEX_ACCENTS.has(name)) {
      return mathml(
        "mover",
        { accent: "true" },
        this.argument(),
        mathml("mo", LATEX_ACCENTS.get(name)),
      );
    }
    return this.structure(name);
  }

  structure(name) {
    switch (name) {
      case "frac":
      case "dfrac":
      case "tfrac":
        return mathml("mfrac", this.argument(), this.argument());
      case "binom":
        return fenced(
          "(",
          mathml("mfrac", { linethickness: "0" }, this.argument(), this.argument()),
          ")",
        );
      case "sqrt": {
        const degree = this.peek() === "[" && this.take() && this.closedBy("]");
        return mathml(degree ? "mroot" : "msqrt", this.argument(), degree);
      }
      case "mathrm":
      case "operatorname": {
        const node = mathml("mrow", this.argument());
        for (const letter of node.querySelectorAll("mi"))
          letter.setAttribute("mathvariant", "normal");
        return node;
      }
      case "pmod":
        return mathml(
          "mrow",
          gap("0.4em"),
          operator("("),
          upright("mod"),
          gap("0.3em"),
          this.argument(),
          operator(")"),
        );
      case "left":
        return fenced(this.fence(), this.closedBy("\\right"), this.fence());
      case "begin":
        return this.table();
      default: {
        let source = `\\${name}`;
        while (this.tokens[this.at] === "{") source += `{${this.verbatim()}}`;
        return mathml("mtext.source", `${source}\u2009`);
      }
    }
  }

  fence() {
    return this.atom().textContent.replace(".", "");
  }

  table() {
    const fences = LATEX_FENCES.get(this.verbatim());
    if (fences === undefined) throw new UnreadableLatex();
    const rows = [[]];
    for (let mark; mark !== "\\end";) {
      rows.at(-1).push(mathml("mtd", this.row("&", "\\\\", "\\end")));
      mark = this.take();
      if (mark === "\\\\") rows.push([]);
    }
    this.verbatim();
    return fenced(
      fences[0],
      mathml(
        "mtable",
        rows.map((cells) => mathml("mtr", cells)),
      ),
      fences[1],
    );
  }
}

function restyled(argument, firstCode, exceptions) {
  const node = mathml("mrow", argument);
  for (const letter of node.querySelectorAll("mi")) {
    letter.textContent = letter.textContent.replace(/^[a-z]$/i, (plain) => {
      const offset = plain.charCodeAt(0) - (plain < "a" ? 65 : 71);
      return exceptions.get(plain) ?? String.fromCodePoint(firstCode + offset);
    });
  }
  return node;
}
