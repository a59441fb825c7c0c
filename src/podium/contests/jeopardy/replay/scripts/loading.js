// Gets a game from the address or from the user's files. A failure leaves the present game alone.

const MOST_MEGABYTES = 100;
const FETCH_PATIENCE_MS = 60_000;

function checkSize(name, bytes) {
  if (bytes > MOST_MEGABYTES * 1e6) {
    throw new LoadError(`${name} is too large: this page reads up to ${MOST_MEGABYTES} MB.`);
  }
}

// Gives null if there is no such file.
async function fetchDocument(url) {
  const name = url.pathname.split("/").pop() || url.href;
  const reply = await fetch(url, {
    mode: "same-origin",
    signal: AbortSignal.timeout(FETCH_PATIENCE_MS),
  });
  if (reply.status === 404) return null;
  if (!reply.ok)
    throw new LoadError(`${name} could not be loaded: the server said ${reply.status}.`);
  let bytes = 0;
  const counter = new TransformStream({
    transform(chunk, onward) {
      checkSize(name, (bytes += chunk.length));
      onward.enqueue(chunk);
    },
  });
  const text = await new Response(reply.body?.pipeThrough(counter)).text().catch((error) => {
    checkSize(name, bytes);
    throw error;
  });
  return readDocument(name, text);
}

async function openAddress(address, playback, playing) {
  const url = new URL(address, location.href);
  if (location.protocol === "file:") {
    throw new LoadError("?game= needs a web server. From disk, drop the log on this page.");
  }
  if (url.origin !== location.origin) {
    throw new LoadError(
      "?game= only loads logs from this site. Download the log and drop it here.",
    );
  }
  const log = (await fetchDocument(url))?.log;
  if (!log) throw new LoadError(`There is no game log at ${url.pathname}.`);
  playback.start(new Game(log), playing);
  url.pathname = url.pathname.replace(/(\.json)?$/, ".reasoning.json");
  const game = playback.game;
  const reasoning = !log.redacted && (await fetchDocument(url))?.reasoning;
  if (reasoning) game.addReasoning(reasoning);
}

// Above a replay that has been moved, a report would be another run's.
async function isBesideReport(seed) {
  if (!location.pathname.endsWith(`/games/${seed}.replay.html`)) return false;
  if (location.protocol === "file:") return !(await isGone(byId("report")));
  const reply = await fetch(byId("report").href).catch(() => null);
  reply?.body?.cancel();
  return Boolean(reply?.ok);
}

async function openFiles(files, playback) {
  const found = {};
  for (const file of files) {
    checkSize(file.name, file.size);
    const [[kind, content]] = Object.entries(readDocument(file.name, await file.text()));
    if (found[kind]) throw new LoadError("Open one game at a time: a log, and its reasoning file.");
    found[kind] = content;
  }
  const game = found.log ? new Game(found.log, { fromFile: true }) : playback.game;
  if (found.reasoning) game.addReasoning(found.reasoning);
  if (found.log) playback.start(game, playback.playing);
  showMessage(found.log ? "" : "The reasoning was added to this game.");
}

function reportFailure(error) {
  showMessage(
    error instanceof LoadError ? error.message : `The file could not be read: ${error.message}`,
  );
}
