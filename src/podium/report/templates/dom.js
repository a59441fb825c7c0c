// Children that are strings become text nodes, so nobody's text is ever read as markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child !== null && child !== false && child !== ""));
  return made;
}
