// The LaTeX commands that stand for one character, or that restyle or decorate their argument.

const symbolTable = (pairs) =>
  new Map(
    pairs
      .trim()
      .split(/\s+/)
      .map((pair) => pair.split("=")),
  );

const LATEX_LETTERS = symbolTable(`
  alpha=α beta=β gamma=γ delta=δ epsilon=ϵ varepsilon=ε zeta=ζ eta=η theta=θ vartheta=ϑ iota=ι
  kappa=κ lambda=λ mu=μ nu=ν xi=ξ pi=π varpi=ϖ rho=ρ varrho=ϱ sigma=σ varsigma=ς tau=τ upsilon=υ
  phi=ϕ varphi=φ chi=χ psi=ψ omega=ω ell=ℓ hbar=ℏ`);
const LATEX_UPRIGHT = symbolTable(`
  Gamma=Γ Delta=Δ Theta=Θ Lambda=Λ Xi=Ξ Pi=Π Sigma=Σ Upsilon=Υ Phi=Φ Psi=Ψ Omega=Ω infty=∞
  partial=∂ nabla=∇ emptyset=∅ varnothing=∅ aleph=ℵ Re=ℜ Im=ℑ ldots=… dots=… cdots=⋯ vdots=⋮
  ddots=⋱ prime=′ dagger=† degree=° angle=∠ triangle=△ top=⊤ bot=⊥ %=% $=$ &=& #=# _=_`);
const LATEX_OPERATORS = symbolTable(`
  times=× cdot=⋅ div=÷ pm=± mp=∓ ast=∗ star=⋆ circ=∘ bullet=∙ oplus=⊕ otimes=⊗ le=≤ leq=≤ ge=≥
  geq=≥ leqslant=⩽ geqslant=⩾ ne=≠ neq=≠ lt=< gt=> ll=≪ gg=≫ approx=≈ sim=∼ simeq=≃ cong=≅ equiv=≡
  propto=∝ in=∈ notin=∉ ni=∋ subset=⊂ subseteq=⊆ supset=⊃ supseteq=⊇ cup=∪ cap=∩ setminus=∖
  to=→ rightarrow=→ leftarrow=← gets=← leftrightarrow=↔ longrightarrow=⟶ Rightarrow=⇒ Leftarrow=⇐
  Leftrightarrow=⇔ implies=⟹ iff=⟺ mapsto=↦ rightleftharpoons=⇌ uparrow=↑ downarrow=↓ forall=∀
  exists=∃ neg=¬ lnot=¬ land=∧ wedge=∧ lor=∨ vee=∨ vdash=⊢ models=⊨ perp=⊥ parallel=∥ mid=∣
  colon=: langle=⟨ rangle=⟩ lfloor=⌊ rfloor=⌋ lceil=⌈ rceil=⌉ {={ }=} |=‖ vert=| lvert=| rvert=|
  Vert=‖ int=∫ iint=∬ oint=∮ sum=∑ prod=∏ bigcup=⋃ bigcap=⋂ bigoplus=⨁`);
const LATEX_ACCENTS = symbolTable(
  "hat=^ widehat=^ bar=¯ overline=‾ vec=→ tilde=~ widetilde=~ dot=˙ ddot=¨",
);
const LATEX_SPACES = symbolTable(",=0.17em :=0.22em ;=0.28em !=0em quad=1em qquad=2em");
const LATEX_FUNCTIONS = new Set(
  `sin cos tan cot sec csc arcsin arccos arctan sinh cosh tanh log ln
  exp lim limsup liminf max min sup inf det dim ker deg gcd arg Pr mod bmod`.split(/\s+/),
);
const LATEX_TEXT = new Set("text textrm textbf textit texttt mbox".split(" "));
const LATEX_UNSEEN = new Set(
  "displaystyle textstyle limits nolimits big Big bigg Bigg bigl bigr Bigl Bigr".split(" "),
);
const LATEX_FENCES = new Map([
  ["pmatrix", "()"],
  ["bmatrix", "[]"],
  ["vmatrix", "||"],
  ["cases", "{"],
  ["matrix", ""],
  ["aligned", ""],
  ["align", ""],
  ["align*", ""],
]);

// Where each style's A is in Unicode, and the letters that were encoded earlier, elsewhere.
const LATEX_ALPHABETS = new Map([
  ["mathbf", [0x1d400, symbolTable("")]],
  ["boldsymbol", [0x1d468, symbolTable("")]],
  ["mathsf", [0x1d5a0, symbolTable("")]],
  ["mathbb", [0x1d538, symbolTable("C=ℂ H=ℍ N=ℕ P=ℙ Q=ℚ R=ℝ Z=ℤ")]],
  ["mathcal", [0x1d49c, symbolTable("B=ℬ E=ℰ F=ℱ H=ℋ I=ℐ L=ℒ M=ℳ R=ℛ e=ℯ g=ℊ o=ℴ")]],
  ["mathfrak", [0x1d504, symbolTable("C=ℭ H=ℌ I=ℑ R=ℜ Z=ℨ")]],
]);
