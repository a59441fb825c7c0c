// The players' robots, and how a seat is named.

const ROBOT_HEADS = [
  "M18 16h28a10 10 0 0 1 10 10v16a10 10 0 0 1-10 10H18A10 10 0 0 1 8 42V26a10 10 0 0 1 10-10zM31 8h2v9h-2z",
  "M8 38a24 23 0 0 1 48 0v6a8 8 0 0 1-8 8H16a8 8 0 0 1-8-8zM31 8h2v9h-2z",
  "M18 16h28l11 10v16L46 52H18L7 42V26zM31 8h2v9h-2z",
  "M9 9l12 8h22l12-8v31a12 12 0 0 1-12 12H21A12 12 0 0 1 9 40zM31 8h2v10h-2z",
];
const ROBOT_FACES = {
  calm: "M24 31v3M40 31v3M28 40.5q4 2 8 0",
  keen: "M24 29.5v5M40 29.5v5M31 40.5h2",
  glad: "M21 33q3-5 6 0M37 33q3-5 6 0M26 38.5q6 6 12 0",
  glum: "M21 33l5-2M43 33l-5-2M27 42q5-5 10 0",
};

function robot(seat, mood = "calm") {
  return svg(
    "svg.robot",
    { viewBox: "0 0 64 64", "aria-hidden": "true", "data-mood": mood, "--seat": seat.color },
    svg("path.limbs", { d: "M3 29h58v11H3zM26 50h12v6H26zM12 64q1-9 12-9h16q11 0 12 9z" }),
    svg("path.head", { d: ROBOT_HEADS[seat.index % ROBOT_HEADS.length] }),
    svg("circle.bulb", { cx: 32, cy: 6, r: 4 }),
    svg("rect.visor", { x: 14, y: 24, width: 36, height: 22, rx: 8 }),
    svg("path.face", { d: ROBOT_FACES[mood] }),
  );
}

// A long name breaks after its organisation rather than in mid-word.
function seatName(seat) {
  return html(
    "span.name",
    { title: seat.name },
    seat.name.split(/(?<=\/)/).map((part) => [part, html("wbr")]),
  );
}

function kindTag(seat) {
  const { label, meaning } = SEAT_KINDS[seat.kind];
  return label && html("span.tag", { title: meaning }, label);
}

const money = (amount) => html(amount < 0 ? "span.money.loss" : "span.money", dollars(amount));
