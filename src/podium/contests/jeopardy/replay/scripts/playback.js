// Keeps the place in a game and the clock, and draws the moment that is on.

const CLUE_MOMENTS = ["clue", "buzz", "verdict", "answer"];
// Browsers limit how often a page may change its address.
const SETTLE_MS = 300;

class Playback {
  game = null;
  index = 0;
  playing = false;
  speed = 1;
  // The round whose board the viewer called up, if any.
  browsed = null;
  #timer = 0;
  #settling = 0;
  #clueOnStage = null;

  get moment() {
    return this.game.moments[this.index];
  }

  start(game, playing) {
    const { log } = game;
    this.game = game;
    this.playing = playing;
    document.title = `${[...game.seats.keys()].join(" v ")} · Podium replay`;
    byId("about").textContent = [log.source, `seed ${log.seed}`].filter(Boolean).join(" · ");
    byId("report").hidden = true;
    byId("seek").max = game.lastPlace;
    refill(
      byId("notices"),
      noticesFor(log).map((notice) => html("p", notice)),
    );
    this.show(0);
    if (!game.fromFile) this.followLink();
  }

  followLink() {
    const asked = new URLSearchParams(location.hash.slice(1)).get("clue");
    const { turns } = this.game.log;
    if (asked === null) this.show(0);
    else if (asked === "end") this.goTo(this.game.lastPlace);
    else if (turns[asked - 1]) this.goTo(Number(asked), "clue");
    else
      showMessage(`The link asks for a clue that this game does not have. It has ${turns.length}.`);
  }

  // In the address, so that Back and a reload return to this clue.
  keepPlace() {
    if (this.game.fromFile) return;
    const url = new URL(location.href);
    url.hash = this.moment.place ? `clue=${this.moment.turn?.number ?? "end"}` : "";
    if (url.href !== location.href) history.replaceState(null, "", url);
  }

  show(index) {
    this.index = Math.max(0, Math.min(this.game.moments.length - 1, index));
    this.browsed = null;
    this.#draw();
    this.setPlaying(this.playing && this.moment.kind !== "end");
    clearTimeout(this.#settling);
    this.#settling = setTimeout(() => this.keepPlace(), SETTLE_MS);
  }

  // While playing, a clue starts from its pick, or from `kind`. While paused, it is shown settled.
  goTo(place, kind) {
    const { moments, lastPlace } = this.game;
    const wanted = Math.max(0, Math.min(lastPlace, place));
    const own = moments.filter((moment) => moment.place === wanted);
    const start =
      own.find((moment) => moment.kind === kind || (kind && moment.kind === "wager")) ?? own[0];
    this.show(moments.indexOf(this.playing ? start : own.at(-1)));
  }

  toggle() {
    this.playing = !this.playing;
    if (this.playing && this.browsed !== null) this.show(this.index);
    else if (this.playing && this.moment.kind === "end") this.show(0);
    else this.setPlaying(this.playing);
  }

  setPlaying(playing) {
    this.playing = playing;
    byId("play").setAttribute("aria-label", playing ? "Pause" : "Play");
    clearTimeout(this.#timer);
    if (!playing) return;
    const milliseconds = (1000 * secondsFor(this.moment)) / this.speed;
    this.#timer = setTimeout(() => this.show(this.index + 1), milliseconds);
  }

  toggleBoard() {
    const { turns } = this.game.log;
    const latest = turns.findLast(
      (turn) => turn.number <= this.moment.place && !this.game.isFinal(turn),
    );
    if (this.browsed === null) this.#browse(latest?.round ?? 0);
    else this.show(this.index);
  }

  #browse(round) {
    const first = this.game.log.turns.find((turn) => turn.round === round);
    if (first && this.game.isFinal(first)) return this.#replay(first);
    this.browsed = round;
    this.setPlaying(false);
    this.#draw();
  }

  #replay = (turn) => {
    this.playing = true;
    this.goTo(turn.number, "clue");
  };

  #explain = (turn, seat) => {
    this.setPlaying(false);
    showWhy(this.game, turn, seat);
  };

  #draw() {
    const { game, moment } = this;
    const stage = byId("stage");
    const clue = this.browsed === null && CLUE_MOMENTS.includes(moment.kind) ? moment.turn : null;
    if (!clue || clue !== this.#clueOnStage) {
      refill(stage, clue ? clueScene(game, clue) : this.#scene());
      stage.scrollTop = 0;
    }
    this.#clueOnStage = clue;
    stage.dataset.moment = this.browsed === null ? moment.kind : "board";
    drawLecterns(game, moment);
    if (clue) revealClue(game, moment, this.#explain);
    const news = moment.kind === "answer" ? "#solution" : "[data-fresh], [data-picked]";
    if (this.playing) stage.querySelector(news)?.scrollIntoView({ block: "nearest" });
    byId("where").textContent = placeName(game, moment);
    byId("seek").value = moment.place;
    byId("seek").setAttribute("aria-valuetext", placeName(game, moment));
    byId("browse").setAttribute("aria-pressed", this.browsed !== null);
    byId("narration").textContent =
      this.browsed === null ? narration(game, moment) : "The board. Choose a clue.";
  }

  #scene() {
    const { game, browsed } = this;
    const { kind, turn, place } = this.moment;
    if (browsed !== null) {
      const tabs = roundTabs(game, browsed, (round) => this.#browse(round));
      return boardScene(game, browsed, place + (kind === "answer" ? 1 : 0), tabs, this.#replay);
    }
    if (kind === "pick")
      return boardScene(game, turn.round, place, pickLine(turn), this.#replay, turn);
    return { opening: openingScene, round: roundScene, wager: wagerScene, end: standingsScene }[
      kind
    ](game, turn);
  }
}
