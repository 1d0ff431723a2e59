// Line charts with a cursor.

const MARGIN = { left: 40, right: 14, top: 8, bottom: 22 };

class Chart {
  constructor(canvas, { unit = "", onSeek = null, leastStep = 0 } = {}) {
    Object.assign(this, { canvas, unit, leastStep });
    new ResizeObserver(() => this.draw()).observe(canvas);
    if (!onSeek) return;
    canvas.onpointerdown = canvas.onpointermove = ({ buttons, offsetX }) => {
      if (buttons) onSeek((this.end * (offsetX - MARGIN.left)) / (canvas.clientWidth - MARGIN.left - MARGIN.right));
    };
  }

  /** Each line has `points`, `colour` and `width`. `alarm` is an x to mark, and values above `ceiling` are cut off. */
  show(lines, end, { alarm = null, ceiling = Infinity } = {}) {
    const { bottom, top } = boundsOf([[0, 0], ...lines.flatMap((line) => line.points)]);
    const high = Math.min(top, ceiling);
    this.step = Math.max(roundStep((high - bottom) / 2.5 || 1), this.leastStep);
    this.low = Math.floor(bottom / this.step) * this.step;
    this.high = Math.max(Math.ceil(high / this.step) * this.step, this.low + this.step);
    Object.assign(this, { lines, end: end || 1, alarm });
    this.draw();
  }

  draw(cursor = this.cursor) {
    if (!this.lines || !this.canvas.clientWidth) return;
    this.cursor = cursor;
    const context = freshContext(this.canvas), { low, high, end } = this;
    const width = this.canvas.clientWidth - MARGIN.left - MARGIN.right;
    const height = this.canvas.clientHeight - MARGIN.top - MARGIN.bottom;
    const at = ([x, y]) => [MARGIN.left + (width * x) / end, MARGIN.top + (height * (high - y)) / (high - low)];
    const label = (value) => value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });

    for (let tick = Math.round(low / this.step); tick <= Math.round(high / this.step); tick++) {
      const y = tick * this.step + 0;
      stroke(context, [at([0, y]), at([end, y])], RULE, 1);
      write(context, label(y), [MARGIN.left - 6, at([0, y])[1]], QUIET, "right");
    }
    for (let x = 0; x <= end; x += Math.max(roundStep(end / 2.5), this.leastStep)) {
      write(context, label(x) + this.unit, [at([x, 0])[0], MARGIN.top + height + 13], QUIET);
    }
    context.beginPath();
    context.rect(0, MARGIN.top - 2, this.canvas.clientWidth, height + 4);
    context.clip();
    for (const line of this.lines) stroke(context, line.points.map(at), line.colour, line.width);
    const upright = (x) => [at([x, low]), at([x, high])];
    if (this.alarm !== null) stroke(context, upright(this.alarm), ALARM, 1, [3, 3]);
    if (cursor !== undefined) stroke(context, upright(cursor), INK, 1);
  }
}
