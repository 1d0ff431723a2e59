// Reads what packing.py wrote, and builds elements. The scripts are joined into one module, in build.py's order.

const LINE_GRID = 100;
const INK = "#1c2430", QUIET = "#5f6b7a", RULE = "#e1e5ea", ACCENT = "#1565c0", ALARM = "#d32f2f";
const FONT = "12px system-ui, sans-serif";

const byId = (id) => document.getElementById(id);
const spaced = (name) => name.replaceAll("_", " ");
const figure = (count) => count.toLocaleString("en");
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** Children that are strings become text, never markup. */
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const dot = (colour) => element("span", { className: "dot", style: `background: ${colour}` });

async function unpack(name) {
  const block = byId(`data-${name}`);
  if (!block) return null;
  const bytes = Uint8Array.from(atob(block.textContent), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function summed(steps, grid) {
  let total = 0;
  return steps.map((step) => (total += step) / grid);
}

const zip = (xs, ys) => xs.map((x, index) => [x, ys[index]]);
const pointsOf = ([xs, ys]) => zip(summed(xs, LINE_GRID), summed(ys, LINE_GRID));

function boundsOf(points) {
  const bounds = { left: Infinity, right: -Infinity, bottom: Infinity, top: -Infinity };
  for (const [x, y] of points) {
    bounds.left = Math.min(bounds.left, x);
    bounds.right = Math.max(bounds.right, x);
    bounds.bottom = Math.min(bounds.bottom, y);
    bounds.top = Math.max(bounds.top, y);
  }
  return bounds;
}

/** The greatest of 1, 2, 5, 10, 20... that is no more than `most`. */
function roundStep(most) {
  const power = 10 ** Math.floor(Math.log10(most));
  return power * ([5, 2].find((factor) => factor * power <= most) ?? 1);
}

/** A cleared context that draws in CSS pixels at the screen's own resolution. */
function freshContext(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  return Object.assign(context, { font: FONT, lineJoin: "round" });
}

function trace(context, points) {
  context.beginPath();
  for (const [x, y] of points) context.lineTo(x, y);
}

function stroke(context, points, colour, width, dashes = []) {
  trace(context, points);
  Object.assign(context, { strokeStyle: colour, lineWidth: width });
  context.setLineDash(dashes);
  context.stroke();
  context.setLineDash([]);
}

function fill(context, points, colour) {
  trace(context, points);
  context.fillStyle = colour;
  context.fill();
}

function write(context, text, [x, y], colour, align = "center") {
  Object.assign(context, { fillStyle: colour, textAlign: align, textBaseline: "middle" }).fillText(text, x, y);
}

function ring(context, [x, y], radius, colour, width, inside = "transparent") {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  Object.assign(context, { strokeStyle: colour, lineWidth: width, fillStyle: inside });
  context.fill();
  context.stroke();
}
