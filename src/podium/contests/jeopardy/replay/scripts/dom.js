// Builds elements. Strings only ever become text nodes, so nothing in a log is read as markup.

const byId = (id) => document.getElementById(id);

// `spec` is "tag.class.class". A plain object among `parts` holds attributes, "on…" listeners and
// "--…" style variables. The rest are children; false, null and "" are left out.
function build(namespace, spec, parts) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElementNS(`http://www.w3.org/${namespace}`, tag);
  if (classes.length) node.classList.add(...classes);
  for (const part of parts.flat(2).filter(Boolean)) {
    if (typeof part === "string" || part instanceof Node) node.append(part);
    else for (const [name, value] of Object.entries(part)) setAttribute(node, name, value);
  }
  return node;
}

function setAttribute(node, name, value) {
  if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
  else if (name.startsWith("--")) node.style.setProperty(name, value);
  else if (value !== false) node.setAttribute(name, value);
}

const html = (spec, ...parts) => build("1999/xhtml", spec, parts);
const svg = (spec, ...parts) => build("2000/svg", spec, parts);
const mathml = (spec, ...parts) => build("1998/Math/MathML", spec, parts);

// Redrawing must not send a keyboard user back to the top of the page.
function refill(parent, ...children) {
  const focused = parent.contains(document.activeElement) && document.activeElement;
  parent.replaceChildren(...children.flat().filter(Boolean));
  if (focused) (byId(focused.id) ?? byId("stage")).focus({ preventScroll: true });
}

function showMessage(text) {
  byId("message").hidden = !text;
  byId("message").firstChild.textContent = text;
}
