const byId = (id) => document.getElementById(id);

// Children that are strings become text nodes, so nobody's text is ever read as markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child !== null && child !== false && child !== ""));
  return made;
}

// What a page shows is kept in its address, as #name=value&…, so that Back, Forward, a reload and a
// copied link all show it again. A page draws only from here: a click calls `set`, and `watch` draws.
const address = (() => {
  const read = () => new URLSearchParams(location.hash.includes("=") ? location.hash.slice(1) : "");
  const watchers = [];
  let state = read();

  function restore() {
    state = read();
    watchers.forEach((update) => update());
  }
  addEventListener("popstate", restore);

  const get = (name) => state.get(name) ?? "";

  // An empty value takes the name out. With `replace`, Back skips the change, as suits a keystroke.
  function set(changes, { replace = false } = {}) {
    const before = `${state}`;
    for (const [name, value] of Object.entries(changes)) `${value ?? ""}` ? state.set(name, value) : state.delete(name);
    if (`${state}` === before) return;
    history[replace ? "replaceState" : "pushState"](null, "", `#${state}`);
    restore();
  }

  // Calls `draw` with these names' values, now and whenever one changes. A missing one is "".
  // Anyone can type an address, so `draw` must cope with any text.
  function watch(names, draw) {
    let drawn;
    const update = () => {
      const values = names.map(get);
      if (drawn?.every((value, at) => value === values[at])) return;
      drawn = values;
      draw(...values);
    };
    watchers.push(update);
    update();
  }

  // Ties a <select>, or an element that holds radio buttons, to a name. The first choice is the
  // default, and stands in for an unknown one. Choosing also takes out the names in `clears`.
  function bind(name, control, draw = () => {}, clears = []) {
    const choices = [...control.querySelectorAll("option, input")];
    // Or the browser would put back a choice of its own, and tell no one.
    for (const field of [control, ...choices]) field.setAttribute("autocomplete", "off");
    control.addEventListener("change", ({ target: { value } }) =>
      set({ ...Object.fromEntries(clears.map((other) => [other, ""])), [name]: value === choices[0].value ? "" : value }),
    );
    watch([name], (value) => {
      const chosen = choices.find((choice) => choice.value === value) ?? choices[0];
      chosen[chosen.tagName === "OPTION" ? "selected" : "checked"] = true;
      draw(chosen.value);
    });
  }

  return { get, set, watch, bind };
})();
