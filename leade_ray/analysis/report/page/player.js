// Plays one finding: the scene, its plots, its events and the driver's notes all follow one clock.

const LEAD_UP_S = 5, PLAN_LIFE_S = 1, WIDEST_GAP_M = 40, FOLLOWED_M = 26;
const ACCELERATION = "Commanded acceleration (m/s²)";

function weatherOf({ hour, rain, fog, snow }) {
  const falls = Object.entries({ rain, fog, snow }).filter(([, amount]) => amount >= 0.005);
  const words = falls.map(([name, amount]) => `${name} ${Math.round(100 * amount)}%`);
  const time = new Date(hour * 3_600_000).toISOString().slice(11, 16);
  return `${time}, ${words.join(", ") || "clear"}`;
}

function inWords({ kind, actor, fault, detail, value }, actors) {
  const who = actors[actor]?.name;
  if (kind === "lane_entry") return `${who ?? "ego"} enters lane ${detail}`;
  if (kind === "signal_change") return `Light: ${detail.replace(/ (.+)/, " (signal $1)")}`;
  if (kind === "near_miss") return `Near miss with ${who}, ${value.toFixed(2)} m`;
  if (kind === "harsh_braking") return `Harsh braking, ${Math.abs(value).toFixed(1)} m/s²`;
  const blame = { ego: ", the ego’s fault", other: ", another’s fault", unavoidable: ", unavoidable" }[fault] ?? "";
  return `${spaced(kind)}${actor ? ` (${who})` : ""}${blame}`.replace(/^./, (first) => first.toUpperCase());
}

class Player {
  clip = null;
  t_s = 0;
  frame = null;

  constructor(roads) {
    this.view = new View(byId("scene"), roads, () => this.draw());
    this.view.onDrag = () => (byId("follow").checked = false);
    const seek = (t_s) => {
      this.pause();
      this.seek(t_s);
    };
    this.stopAt = seek;
    const chart = (name) => new Chart(byId(`${name}-plot`), { unit: " s", onSeek: seek });
    this.charts = { speed: chart("speed"), gap: chart("gap"), value: chart("value") };
    byId("scrub").oninput = (event) => seek(event.target.valueAsNumber);
    byId("play").onclick = () => (this.frame ? this.pause() : this.play(this.t_s < this.clip.end_s - 0.15 ? this.t_s : 0));
    byId("lead-up").onclick = () => this.play(this.violation_s - LEAD_UP_S);
    byId("follow").onchange = () => this.#aim();
    byId("value-choice").onchange = () => this.#plotValue();
  }

  /** Opens at the moment of the violation. */
  load(clip, notes) {
    this.pause();
    byId("player").hidden = !clip;
    byId("no-clip").hidden = Boolean(clip);
    this.clip = clip && readClip(clip);
    if (!clip) return;
    this.t_s = this.violation_s = Math.min(clip.violation_t_s ?? Infinity, this.clip.end_s);
    byId("scrub").max = this.clip.end_s;
    byId("weather").textContent = weatherOf(clip);
    this.#listEvents();
    this.#readNotes(notes);
    this.#plotActors("speed", this.clip.actors);
    this.#plotActors("gap", this.clip.actors.slice(1), WIDEST_GAP_M);
    this.#plotValue();
    this.#aim();
  }

  play(from_s) {
    this.pause();
    this.seek(from_s);
    byId("play").textContent = "Pause";
    let before_ms = null;
    const tick = (now_ms) => {
      this.seek(this.t_s + ((now_ms - (before_ms ?? now_ms)) / 1000) * byId("rate").value);
      before_ms = now_ms;
      if (this.t_s < this.clip.end_s) this.frame = requestAnimationFrame(tick);
      else this.pause();
    };
    this.frame = requestAnimationFrame(tick);
  }

  pause() {
    cancelAnimationFrame(this.frame);
    this.frame = null;
    byId("play").textContent = "Play";
  }

  seek(t_s) {
    this.t_s = clamp(t_s, 0, this.clip.end_s);
    this.draw();
  }

  draw() {
    const { clip, t_s } = this;
    if (!clip) return;
    if (byId("follow").checked) this.view.centre = stateAt(clip, clip.actors[0], t_s).spot;
    const latest = [...this.notes.values()].flatMap((notes) => notes.findLast((note) => note.t_s <= t_s + 1e-6) ?? []);
    const plans = latest.filter((note) => note.path && t_s - note.t_s <= PLAN_LIFE_S);
    drawScene(this.view, clip, t_s, plans.map((note) => pointsOf(note.path)));
    for (const chart of Object.values(this.charts)) chart.draw(t_s);
    byId("scrub").value = t_s;
    byId("clock").textContent = `${t_s.toFixed(1)} / ${clip.end_s.toFixed(1)} s`;
    clip.events.forEach((event, row) => byId("events").children[row].classList.toggle("ahead", event.t_s > t_s + 1e-6));
    this.#showCast();
    this.#showValues(latest);
  }

  #aim() {
    const [ego] = this.clip.actors;
    if (byId("follow").checked) this.view.fit(boundsOf([[0, 0]]), FOLLOWED_M);
    else this.view.fit(boundsOf([...zip(ego.x, ego.y), this.clip.destination]), 15);
    this.draw();
  }

  #showCast() {
    const entries = this.clip.actors.map((actor, index) => {
      const { speed, gap } = stateAt(this.clip, actor, this.t_s);
      const isTouching = index === this.clip.contact_actor && this.t_s >= this.clip.contact_t_s;
      const role = index && (actor.position || !actor.required) ? ` (${spaced(actor.position ?? "extra")})` : "";
      const distance = isTouching ? ", contact" : index ? `, gap ${gap.toFixed(1)} m` : "";
      const figures = `${role} ${speed.toFixed(1)} m/s${distance}`;
      return element("span", {}, dot(actor.colour), element("b", {}, actor.name), figures);
    });
    const keys = [[`${ACCENT}33`, "route"], ...(this.hasPlans ? [[PLAN, "planned"]] : [])];
    byId("cast").replaceChildren(...entries, ...keys.map(([colour, name]) => element("span", {}, dot(colour), name)));
  }

  #showValues(latest) {
    const rows = latest.flatMap(({ t_s, name, path, value }) => {
      const text = path ? `${path[0].length} points` : typeof value === "number" ? +value.toPrecision(6) : value;
      const age = this.t_s - t_s > 0.15 ? ` (at ${t_s.toFixed(1)} s)` : "";
      return [element("dt", {}, name), element("dd", {}, `${text}${age}`)];
    });
    byId("values").replaceChildren(...rows);
  }

  #listEvents() {
    const rows = this.clip.events.map((event) => {
      const properties = { onclick: () => this.stopAt(event.t_s), className: event.fault ? "violation" : "" };
      const time = element("time", {}, `${event.t_s.toFixed(1)} s`);
      return element("li", {}, element("button", properties, time, inWords(event, this.clip.actors)));
    });
    byId("events").replaceChildren(...rows);
    const filed = rows[this.clip.events.findIndex((event) => event.fault && event.t_s >= this.violation_s)];
    byId("events").scrollTop = (filed?.offsetTop ?? 0) - 150;
  }

  #readNotes({ kept, left_out }) {
    const [logs, timed] = [kept.filter((note) => "log" in note), kept.filter((note) => !("log" in note))];
    this.notes = Map.groupBy(timed, (note) => note.name);
    this.hasPlans = timed.some((note) => note.path);
    byId("notes").hidden = !timed.length && !left_out;
    byId("notes-cut").textContent = left_out ? `${figure(left_out)} more are in the store’s notes table.` : "";
    const blocks = [...Map.groupBy(logs, (note) => note.name)].map(([name, notes]) => {
      const texts = notes.map(({ t_s, log }) => element("pre", {}, notes.length > 1 ? `${t_s.toFixed(1)} s: ${log}` : log));
      return element("details", {}, element("summary", {}, name), ...texts);
    });
    byId("logs").replaceChildren(...(blocks.length ? [element("h3", {}, "Logs"), ...blocks] : []));

    const numeric = Map.groupBy(timed.filter((note) => typeof note.value === "number"), (note) => note.name);
    this.values = new Map([[ACCELERATION, zip(this.clip.times, this.clip.accel)]]);
    for (const [name, notes] of numeric) this.values.set(name, notes.map((note) => [note.t_s, note.value]));
    const choice = byId("value-choice"), chosen = choice.value;
    choice.replaceChildren(...[...this.values.keys()].map((name) => new Option(name, name, false, name === chosen)));
  }

  #plotActors(name, actors, ceiling) {
    const lines = actors.toReversed().map((actor) => ({
      points: zip(this.clip.times, actor[name]), colour: actor.colour, width: actor.isInvolved ? 2 : 1,
    }));
    this.charts[name].show(lines, this.clip.end_s, { alarm: this.violation_s, ceiling });
  }

  #plotValue() {
    const line = { points: this.values.get(byId("value-choice").value), colour: ACCENT, width: 2 };
    this.charts.value.show([line], this.clip.end_s, { alarm: this.violation_s });
  }
}
