// Starts the page, and connects its buttons, keys and file drops to the playback.

async function main() {
  const playback = new Playback();
  const query = new URLSearchParams(location.search);
  const playing = !query.has("paused");
  const { log, reasoning, pictures } = JSON.parse(byId("game").textContent);
  for (const [place, url] of Object.entries(pictures)) PICTURES.set(place, url);
  const own = new Game(log);
  own.thoughts = reasoning?.turns ?? {};
  connectButtons(playback);
  connectKeys(playback);
  connectFiles(playback);
  addEventListener("hashchange", () => playback.followLink());
  if (query.has("game")) {
    // The page's own game stays out of sight meanwhile, so that it is not taken for the other.
    playback.game = own;
    refill(byId("stage"), titleCard("opening", "Podium", "Loading the game…"));
    await openAddress(query.get("game"), playback, playing).catch(reportFailure);
    if (playback.game !== own) return;
  }
  playback.start(own, playing);
  const hasReport = await isBesideReport(log.seed);
  byId("report").hidden = !hasReport || playback.game !== own;
  byId("report").removeAttribute("aria-busy");
}

function connectButtons(playback) {
  const clicks = {
    previous: () => playback.goTo(playback.moment.place - 1),
    play: () => playback.toggle(),
    next: () => playback.goTo(playback.moment.place + 1),
    browse: () => playback.toggleBoard(),
    link: () => copyLink(playback),
    report: () => playback.keepPlace(),
    open: () => byId("files").click(),
    dismiss: () => showMessage(""),
    "why-close": () => byId("why").close(),
  };
  for (const [id, action] of Object.entries(clicks)) byId(id).addEventListener("click", action);
  byId("seek").addEventListener("input", (event) => playback.goTo(Number(event.target.value)));
  byId("speed").addEventListener("change", (event) => {
    playback.speed = Number(event.target.value);
    playback.setPlaying(playback.playing);
  });
  byId("why").addEventListener(
    "click",
    (event) => event.target === byId("why") && byId("why").close(),
  );
}

function connectKeys(playback) {
  // A control reached with Tab keeps its usual keys. One that was clicked must not swallow Space.
  let tabbed = true;
  addEventListener("pointerdown", () => (tabbed = false));
  addEventListener("keydown", (event) => {
    const { key, target, shiftKey } = event;
    if (key === "Tab") tabbed = true;
    if (event.ctrlKey || event.metaKey || event.altKey || byId("why").open) return;
    if (tabbed && target.matches(key === " " ? "button, select" : "select")) return;
    const move = (by) =>
      shiftKey ? playback.show(playback.index + by) : playback.goTo(playback.moment.place + by);
    const action = {
      " ": () => playback.toggle(),
      ArrowLeft: () => move(-1),
      ArrowRight: () => move(1),
      Home: () => playback.goTo(0),
      End: () => playback.goTo(playback.game.lastPlace),
      b: () => playback.toggleBoard(),
      Escape: () => showMessage(""),
    }[key.length === 1 ? key.toLowerCase() : key];
    if (!action) return;
    event.preventDefault();
    if (!tabbed && target.matches("button, select")) target.blur();
    action();
  });
}

function connectFiles(playback) {
  const open = (files) => files.length && openFiles([...files], playback).catch(reportFailure);
  byId("files").addEventListener("change", ({ target }) => {
    open(target.files);
    target.value = "";
  });
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, (event) => {
      event.preventDefault();
      document.body.classList.toggle(
        "dropping",
        type === "dragover" && event.dataTransfer.types.includes("Files"),
      );
      if (type === "drop") open(event.dataTransfer.files);
    });
  }
}

async function copyLink(playback) {
  if (playback.game.fromFile)
    return showMessage(
      "A link cannot hold a log that was opened from a file. Share that game's own replay.",
    );
  playback.keepPlace();
  const url = location.href;
  try {
    await navigator.clipboard.writeText(url);
    showMessage(`Copied: ${url}`);
  } catch {
    showMessage(`Copy this link: ${url}`);
  }
}
