// One moment of a scenario, from above.

const OTHER_PARTY = "#e65100", PLAN = "#00a3b4";
const BYSTANDERS = ["#6a4c93", "#2e7d32", "#8d6e63", "#c2185b", "#546e7a", "#9e9d24"];
const TRAIL_S = 4, ARRIVAL_M = 2;

function readClip(clip) {
  const actors = clip.actors.map((actor, index) => {
    const series = Object.entries(clip.series).map(([name, { steps, grid }]) => [name, summed(steps[index], grid)]);
    const isInvolved = index === 0 || index === clip.violation_actor;
    const colour = index === 0 ? ACCENT : isInvolved ? OTHER_PARTY : BYSTANDERS[(index - 1) % BYSTANDERS.length];
    const name = index === 0 ? "ego" : `${actor.type} ${index}`;
    return { ...actor, ...Object.fromEntries(series), name, colour, isInvolved };
  });
  const times = clip.lights.map((_, step) => step / clip.steps_per_s);
  const accel = summed(clip.accel.steps, clip.accel.grid);
  return { ...clip, actors, times, accel, end_s: times.at(-1), route: clip.route.map(pointsOf) };
}

/** Between two steps everything moves evenly, as the collision oracle assumes. */
function stateAt(clip, actor, t_s) {
  const place = t_s * clip.steps_per_s, last = clip.times.length - 1;
  const step = Math.min(Math.floor(place + 1e-6), last), next = Math.min(step + 1, last);
  const mixed = (values, of = (value) => value) =>
    of(values[step]) + (place - step) * (of(values[next]) - of(values[step]));
  const heading = Math.atan2(mixed(actor.heading, Math.sin), mixed(actor.heading, Math.cos));
  return { step, spot: [mixed(actor.x), mixed(actor.y)], heading, speed: mixed(actor.speed), gap: mixed(actor.gap) };
}

/** Points given in half lengths ahead and half widths to the left. */
function onBody(actor, { spot: [x, y], heading }, points) {
  const cos = Math.cos(heading), sin = Math.sin(heading);
  return points
    .map(([ahead, left]) => [(ahead * actor.length_m) / 2, (left * actor.width_m) / 2])
    .map(([ahead, left]) => [x + ahead * cos - left * sin, y + ahead * sin + left * cos]);
}

const BOX = [[1, 1], [1, -1], [-1, -1], [-1, 1]], NOSE = [[0.35, 0.6], [0.75, 0], [0.35, -0.6]];

function drawScene(view, clip, t_s, plans) {
  const states = clip.actors.map((actor) => stateAt(clip, actor, t_s)), { step } = states[0];
  const context = view.begin(clip.lights[step]), { at, scale } = view;

  for (const line of clip.route) stroke(context, line.map(at), `${ACCENT}22`, 2 * scale);
  const goal = at(clip.destination);
  ring(context, goal, ARRIVAL_M * scale, ACCENT, 1.5);
  ring(context, goal, 2, ACCENT, 1, ACCENT);
  tag(context, "destination", [goal[0], goal[1] - ARRIVAL_M * scale - 10], ACCENT);

  clip.actors.forEach((actor, index) => {
    const past = zip(actor.x.slice(0, step + 1), actor.y);
    stroke(context, [...past, states[index].spot].map(at), `${actor.colour}90`, 1.5);
    for (let back = 1; back <= TRAIL_S && back <= t_s; back++) {
      const ghost = onBody(actor, stateAt(clip, actor, t_s - back), [...BOX, BOX[0]]);
      context.globalAlpha = 0.5 - 0.1 * back;
      stroke(context, ghost.map(at), actor.colour, 1);
    }
    context.globalAlpha = 1;
  });
  for (const points of plans) stroke(context, points.map(at), PLAN, 2.5, [6, 4]);

  clip.actors.forEach((actor, index) => {
    const state = states[index];
    if (actor.length_m * scale < 12) ring(context, at(state.spot), 8, actor.colour, 1); // or it would be overlooked
    fill(context, onBody(actor, state, BOX).map(at), actor.colour);
    if (actor.type !== "obstacle") stroke(context, onBody(actor, state, NOSE).map(at), "#fff", Math.min(1.5, scale / 6));
  });
  drawNames(context, view, clip.actors, states);
}

/** Each name goes above its box, or below where that would cover another box or name. */
function drawNames(context, view, actors, states) {
  const boxes = actors.map((actor, index) => boundsOf(onBody(actor, states[index], BOX).map(view.at)));
  const taken = [...boxes];
  actors.forEach((actor, index) => {
    const { left, right, bottom, top } = boxes[index], half = context.measureText(actor.name).width / 2 + 2;
    const [x, y] = [(left + right) / 2, (bottom + top) / 2];
    const spots = [[x, bottom - 14], [x, top + 14], [right + half + 8, y], [left - half - 8, y]];
    const area = ([x, y]) => ({ left: x - half, right: x + half, bottom: y - 7, top: y + 7 });
    const overlap = (a, b) => a.left < b.right && b.left < a.right && a.bottom < b.top && b.bottom < a.top;
    const spot = spots.find((one) => !taken.some((other) => overlap(area(one), other))) ?? spots[0];
    taken.push(area(spot));
    tag(context, actor.name, spot, actor.colour);
  });
}

function tag(context, text, spot, colour) {
  Object.assign(context, { strokeStyle: "#ffffffd0", lineWidth: 3, textAlign: "center", textBaseline: "middle" });
  context.strokeText(text, ...spot);
  write(context, text, spot, colour);
}
