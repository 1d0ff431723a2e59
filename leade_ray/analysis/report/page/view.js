// A window on the map that can be dragged and zoomed, and the roads under whatever it shows.

const GROUND = "#f4f6f2", ASPHALT = "#d9dce1", LANE_EDGE = "#9aa1ab", CROSSWALK = "#ffffffc0";
const LIGHTS = ["#8a919c", "#e53935", "#fbc02d", "#1faa59"]; // off, red, yellow, green
const DETAIL_SCALE = 1.5; // pixels to the metre, below which markings would hide the lanes

function readRoads({ shapes }) {
  return shapes.map((shape) => {
    const lines = shape.lines.map(pointsOf);
    const outline = lines[1] ? [...lines[0], ...lines[1].toReversed()] : lines[0];
    return { ...shape, lines, outline, bounds: boundsOf(outline) };
  });
}

class View {
  centre = [0, 0];
  scale = 1;
  onDrag = () => {};
  onClick = () => {};

  constructor(canvas, roads, redraw) {
    Object.assign(this, { canvas, roads });
    const zoom = (factor) => {
      this.scale = clamp(this.scale * factor, 0.005, 120);
      redraw();
    };
    const [closer, further] = canvas.parentNode.querySelectorAll(".zoom button");
    closer.onclick = () => zoom(1.5);
    further.onclick = () => zoom(1 / 1.5);
    canvas.onwheel = (event) => {
      if (!event.ctrlKey && !event.metaKey) return; // the plain wheel scrolls the page
      event.preventDefault();
      zoom(Math.exp(-clamp(event.deltaY, -30, 30) / 100));
    };
    let draggedPixels = 0;
    canvas.onpointerdown = (event) => {
      draggedPixels = 0;
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = ({ buttons, movementX, movementY }) => {
      if (!buttons || (draggedPixels += Math.hypot(movementX, movementY)) < 4) return;
      this.centre = [this.centre[0] - movementX / this.scale, this.centre[1] + movementY / this.scale];
      this.onDrag();
      redraw();
    };
    canvas.onclick = (event) => draggedPixels < 4 && this.onClick([event.offsetX, event.offsetY]);
    new ResizeObserver(redraw).observe(canvas);
  }

  fit({ left, right, bottom, top }, marginM) {
    const { clientWidth, clientHeight } = this.canvas;
    this.centre = [(left + right) / 2, (bottom + top) / 2];
    this.scale = Math.min(clientWidth / (right - left + 2 * marginM), clientHeight / (top - bottom + 2 * marginM));
  }

  /** From metres on the map to pixels on the canvas, as of the last `begin`. */
  at = ([x, y]) => [
    this.width / 2 + (x - this.centre[0]) * this.scale,
    this.height / 2 - (y - this.centre[1]) * this.scale,
  ];

  /** Draws the roads and returns the context. `lights` packs each signal group's light into two bits. */
  begin(lights = 0) {
    const context = freshContext(this.canvas);
    [this.width, this.height] = [this.canvas.clientWidth, this.canvas.clientHeight];
    context.fillStyle = GROUND;
    context.fillRect(0, 0, this.width, this.height);
    const seen = Object.groupBy(this.roads.filter((shape) => this.#shows(shape.bounds)), (shape) => shape.kind);
    const { road = [], junction = [], crosswalk = [], signal = [], stop_sign = [] } = seen;
    const isClose = this.scale > DETAIL_SCALE;
    for (const lane of [...junction, ...road]) {
      fill(context, lane.outline.map(this.at), ASPHALT);
      Object.assign(context, { strokeStyle: isClose ? ASPHALT : "#c4c9d1", lineWidth: 1 }).stroke(); // closes seams
    }
    if (isClose) {
      for (const line of road.flatMap((lane) => lane.lines)) stroke(context, line.map(this.at), LANE_EDGE, 1);
      for (const { outline } of crosswalk) {
        fill(context, outline.map(this.at), CROSSWALK);
        stroke(context, [...outline, outline[0]].map(this.at), LANE_EDGE, 1, [3, 3]);
      }
      for (const line of signal) this.#drawSignal(context, line, lights);
      for (const { outline } of stop_sign) {
        stroke(context, outline.map(this.at), "#fff", this.scale * 0.6);
        stroke(context, outline.map(this.at), "#8c1c13", this.scale * 0.6, [this.scale * 0.5]);
      }
    }
    this.#drawRuler(context);
    return context;
  }

  #shows({ left, right, bottom, top }) {
    const [[x0, y0], [x1, y1]] = [this.at([left, top]), this.at([right, bottom])];
    return x1 > -20 && x0 < this.width + 20 && y1 > -20 && y0 < this.height + 20;
  }

  /** Movements that share a line but not a light each get a part of it. */
  #drawSignal(context, { outline, groups }, lights) {
    const [from, to] = outline.map(this.at);
    const along = (part) => from.map((start, axis) => start + ((to[axis] - start) * part) / groups.length);
    groups.forEach((group, part) => {
      stroke(context, [along(part), along(part + 1)], LIGHTS[(lights >> (2 * group)) & 3], this.scale * 0.6);
    });
  }

  #drawRuler(context) {
    const metres = roundStep(120 / this.scale), end = 12 + metres * this.scale, y = this.height - 12;
    stroke(context, [[12, y - 4], [12, y], [end, y], [end, y - 4]], QUIET, 1);
    write(context, `${figure(metres)} m`, [end + 6, y - 2], QUIET, "left");
  }
}
