// The whole campaign at a glance: when each type was first found, and where the ego was at fault.

const KIND_COLOURS = new Map(Object.entries({
  collision: "#d32f2f", not_arrived: "#6a4c93", off_road: "#8d6e63", red_light: "#ef8f00", stop_sign: "#1565c0",
  speeding: "#00838f", wrong_way: "#2e7d32",
}));
const kindOf = (type) => type.name.split("/").slice(0, -5).join("/");
const colourOf = (kind) => KIND_COLOURS.get(kind) ?? "#546e7a";

class Overview {
  chosen = null;
  spots = [];

  constructor({ types, spots, scenarios }, roads, onPick) {
    this.allSpots = spots.map(([type, x, y, count]) => ({ type: types[type], spot: [x, y], count }));
    this.end = types.reduce((end, type) => Math.max(end, type.first_id + 1), scenarios);
    this.chart = new Chart(byId("growth"), { leastStep: 1 });
    this.view = new View(byId("map"), roads, () => this.draw());
    this.view.fit(boundsOf(this.allSpots.length ? this.allSpots.map(({ spot }) => spot) : [[0, 0]]), 40);
    this.view.onClick = (pixel) => {
      const near = this.#spotAt(pixel);
      if (near) onPick(near.type);
    };
    byId("map").onmousemove = ({ target, offsetX, offsetY }) => {
      const near = this.#spotAt([offsetX, offsetY]);
      target.title = near ? `${near.type.sentence} (${figure(near.count)} here)` : "";
      target.style.cursor = near ? "pointer" : "";
    };
  }

  /** Shows only these types. */
  show(types) {
    const shown = new Set(types), firsts = types.map((type) => type.first_id + 1).sort((a, b) => a - b);
    const stairs = firsts.flatMap((first, count) => [[first, count], [first, count + 1]]);
    this.chart.show([{ points: [[0, 0], ...stairs, [this.end, types.length]], colour: ACCENT, width: 2 }], this.end);
    this.spots = this.allSpots.filter(({ type }) => shown.has(type));
    const kinds = [...new Set(types.map(kindOf))].slice(0, 10);
    const keys = kinds.map((kind) => element("span", {}, dot(colourOf(kind)), spaced(kind)));
    byId("map-legend").replaceChildren(...keys, element("span", {}, "○ chosen"));
    this.draw();
  }

  choose(type) {
    this.chosen = type;
    this.draw();
  }

  draw() {
    const context = this.view.begin(), radius = (count) => Math.min(2.5 + Math.sqrt(count), 14);
    for (const { type, spot, count } of this.spots) {
      ring(context, this.view.at(spot), radius(count), "#ffffffa0", 0.5, `${colourOf(kindOf(type))}90`);
    }
    for (const { type, spot, count } of this.spots) {
      if (type === this.chosen) ring(context, this.view.at(spot), radius(count), INK, 1.2);
    }
  }

  #spotAt([x, y]) {
    let nearest = null, least = 12;
    for (const one of this.spots) {
      const [spotX, spotY] = this.view.at(one.spot), pixels = Math.hypot(spotX - x, spotY - y);
      if (pixels < least) [nearest, least] = [one, pixels];
    }
    return nearest;
  }
}
