const buttons = [...document.querySelectorAll("nav button")];
const { token } = document.querySelector("nav").dataset;
const text = (words) => element("p", { dir: "auto" }, words);
const titled = (title, words) => [element("h2", {}, title), text(words)];

let shown = "";
let isBusy = false;

function show({ done, total, labels, item }, isFinished) {
  shown = item ? item.id : "";
  byId("count").textContent = `${item ? `Item ${done + 1} of ${total}` : "All done"}. Saved: ${labels}.`;
  Object.assign(document.querySelector("progress"), { max: total, value: done });
  for (const button of buttons) {
    const { action } = button.dataset;
    button.disabled = isFinished || (action === "undo" ? !done : action !== "finish" && !item);
  }
  if (isFinished || !item) {
    const next = isFinished ? "The result is in the terminal and the run's report." : "Choose Finish to see the result.";
    byId("item").replaceChildren(element("section", {}, text(next)));
    return;
  }
  const key = item.answers.length ? titled("Answer key", item.answers.join("\n")) : [];
  const titles = item.responses.length > 1 ? ["Reply A", "Reply B"] : ["Reply"];
  const replies = item.responses.map((words, at) => element("section", {}, ...titled(titles[at], words)));
  const pictures = item.pictures.map((src) => element("img", { src, alt: "The picture", className: "picture" }));
  const asked = element("section", {}, ...titled("Prompt", item.question), ...pictures, ...key);
  byId("item").replaceChildren(asked, element("div", { id: "replies" }, ...replies));
  scrollTo(0, 0);
}

// One step at a time, so that a key never answers an item that has not been seen.
async function take(action, value) {
  if (isBusy) return;
  isBusy = true;
  try {
    const body = JSON.stringify({ token, action, id: shown, value: value === undefined ? null : Number(value) });
    const response = await fetch("/", { method: "POST", body });
    if (!response.ok) throw new Error(response.statusText);
    show(await response.json(), action === "finish");
    byId("notice").hidden = true;
  } catch {
    const textContent = "That was not saved; the earlier labels are. Give podium label again, and open its page.";
    Object.assign(byId("notice"), { textContent, hidden: false });
  }
  isBusy = false;
}

for (const button of buttons) {
  button.addEventListener("click", () => {
    button.blur();
    take(button.dataset.action, button.dataset.value);
  });
}
addEventListener("keydown", ({ key, repeat, ctrlKey, metaKey, altKey }) => {
  if (repeat || ctrlKey || metaKey || altKey) return;
  buttons.find((button) => button.dataset.key === key.toLowerCase())?.click();
});
take("look");
