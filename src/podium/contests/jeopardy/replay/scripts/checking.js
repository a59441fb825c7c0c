// Reads a log or a reasoning file, and refuses one that could not be shown as it is.

class LoadError extends Error {}

const MOST_SEATS = 100;
const MOST_BOARD_SIDE = 20;
const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
const IS_TYPE = {
  string: (value) => typeof value === "string",
  integer: Number.isInteger,
  number: Number.isFinite,
  boolean: (value) => typeof value === "boolean",
  null: (value) => value === null,
  array: Array.isArray,
  object: isObject,
};

// Gives { log } or { reasoning }, with defaults filled in.
function readDocument(name, text) {
  let content;
  try {
    content = JSON.parse(text);
  } catch {
    throw new LoadError(`${name} is damaged or is not JSON. Logs are in a run's games folder.`);
  }
  for (const [kind, schema] of Object.entries(JSON.parse(byId("schemas").textContent))) {
    const { format, version } = resolved(schema, schema.$defs).properties;
    if (content?.format !== format.default) continue;
    if (Number.isInteger(content.version) && content.version > version.default) {
      throw new LoadError(
        `${name} is from a newer version of Podium (log version ${content.version}; this page ` +
          `reads up to ${version.default}). Open the replay that came with it.`,
      );
    }
    const fault =
      misfit(content, schema, schema.$defs, kind) || (kind === "log" && inconsistency(content));
    if (fault) throw new LoadError(`${name} is damaged: ${fault}.`);
    return { [kind]: content };
  }
  throw new LoadError(`${name} is not a Podium game log. Logs are in a run's games folder.`);
}

const resolved = (rule, named) => (rule.$ref ? named[rule.$ref.split("/").pop()] : rule);

// The first place where `value` breaks its JSON Schema, as far as the log's types use that.
function misfit(value, reference, named, path) {
  const rule = resolved(reference, named);
  if (rule.anyOf) {
    const faults = rule.anyOf.map((option) => misfit(value, option, named, path));
    return faults.every(Boolean) ? faults[0] : "";
  }
  const fits = rule.enum ? rule.enum.includes(value) : IS_TYPE[rule.type](value);
  if (!fits || (typeof value === "number" && (value < rule.minimum || value > rule.maximum))) {
    return `${path} is ${value === undefined ? "missing" : "not a value that it can have"}`;
  }
  const everyPart = rule.items ?? rule.additionalProperties;
  for (const key of Object.keys(rule.properties ?? (everyPart ? value : {}))) {
    const part = everyPart ?? rule.properties[key];
    if (value[key] === undefined) value[key] = part.default;
    const fault = misfit(value[key], part, named, `${path}.${key.slice(0, 40)}`);
    if (fault) return fault;
  }
  return "";
}

function inconsistency(log) {
  const names = log.players.map((player) => player.name);
  const seated = (name) => names.includes(name);
  const scored = (scores) => names.every((name) => Object.hasOwn(scores, name));
  const oversized = (round) =>
    Math.max(round.categories.length, round.values.length) > MOST_BOARD_SIDE;
  if (!names.length || new Set(names).size < names.length)
    return "its players are missing or repeated";
  if (names.length > MOST_SEATS) return `it has over ${MOST_SEATS} players`;
  if (!log.rounds.length || log.rounds.some(oversized))
    return "its boards are missing or too large";
  if (!scored(log.scores) || !log.winners.every(seated))
    return "its result is not about its players";
  for (const [index, turn] of log.turns.entries()) {
    const round = log.rounds[turn.round];
    const onBoard =
      round &&
      turn.column in round.categories &&
      (round.name === "final" || turn.row in round.values);
    if (turn.number !== index + 1 || !onBoard) return `clue ${index + 1} is out of place`;
    const lists = [turn.buzz_order, ...[turn.wagers, turn.events, turn.responses].map(playersOf)];
    const sound = (list) => list.every(seated) && new Set(list).size === list.length;
    const inControl = [turn.picker, turn.control].every((name) => name === null || seated(name));
    if (
      !lists.every(sound) ||
      !inControl ||
      turn.responses.length < names.length ||
      !scored(turn.scores)
    ) {
      return `the players of clue ${turn.number} are not the game's`;
    }
  }
  return "";
}
