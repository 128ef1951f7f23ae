
// The canvases: the timeline, the area function and the overview behind the slider.

const BAND = `${ESTIMATE}30`;

/** Clears a canvas at the screen's own resolution, and gives its pen and size in CSS pixels. */
function blank(canvas) {
  const [width, height, ratio] = [canvas.clientWidth, canvas.clientHeight, devicePixelRatio];
  Object.assign(canvas, { width: Math.max(1, width * ratio), height: Math.max(1, height * ratio) });
  const pen = canvas.getContext("2d");
  pen.scale(ratio, ratio);
  return [Object.assign(pen, { font: "12px system-ui, sans-serif", textBaseline: "middle", lineJoin: "round" }), width, height];
}

function write(pen, text, x, y, textAlign, fillStyle = MUTED, maxWidth = undefined) {
  Object.assign(pen, { textAlign, fillStyle }).fillText(text, x, y, maxWidth);
}

function block(pen, fillStyle, ...box) {
  Object.assign(pen, { fillStyle }).fillRect(...box);
}

/** Strokes a line that breaks wherever a point is unknown. */
function trace(pen, points, strokeStyle, lineWidth) {
  pen.beginPath();
  points.forEach(([x, y], index) => (Number.isNaN(points[index - 1]?.[1] ?? NaN) ? pen.moveTo(x, y) : pen.lineTo(x, y)));
  Object.assign(pen, { strokeStyle, lineWidth }).stroke();
}

function fill(pen, points, fillStyle) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  Object.assign(pen, { fillStyle }).fill();
}

/** Round numbers from low to high, at most about `count` of them. */
function ticks(low, high, count) {
  const decade = 10 ** Math.floor(Math.log10((high - low) / count));
  const step = decade * [1, 2, 5, 10].find((factor) => decade * factor * count >= high - low);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => +((first + index) * step).toFixed(4));
}

function drawTube(canvas, position) {
  const [pen, width, height] = blank(canvas);
  const { area_cm2, length_cm, widest_cm2, longest_cm } = data.tube;
  const x = (cm) => 26 + (cm / longest_cm) * (width - 34);
  const y = (cm2) => height - 18 - Math.min(cm2 / Math.max(widest_cm2, 1), 1) * (height - 38);
  for (const cm2 of ticks(0, Math.max(widest_cm2, 1), 3)) {
    block(pen, RULE, x(0), y(cm2), width - 34, 1);
    write(pen, cm2, x(0) - 6, y(cm2), "right");
  }
  for (const cm of ticks(0, longest_cm, 5)) write(pen, cm ? `${cm} cm` : "glottis", x(cm), height - 7, x(cm) > width - 20 ? "right" : "center");
  const lengths = length_cm.row(position);
  let end = 0;
  const steps = area_cm2.row(position).flatMap((cm2, index) => [[x(end), y(cm2)], [x((end += lengths[index])), y(cm2)]]);
  fill(pen, [[x(0), y(0)], ...steps, [x(end), y(0)]], BAND);
  trace(pen, steps, ESTIMATE, 1.5);
  write(pen, "Area function, cm²", 0, 7, "left", INK);
  write(pen, `lips at ${end.toFixed(1)} cm`, width - 8, 7, "right");
}

class Overview {
  constructor(canvas) {
    const levels = data.curves.level_db;
    this.canvas = canvas;
    this.peaks = new Array(Math.min(data.frames, 600)).fill(-Infinity);
    for (let frame = 0; frame < data.frames; frame++) {
      const bar = Math.floor((frame * this.peaks.length) / data.frames);
      if (levels.at(frame, 0) > this.peaks[bar]) this.peaks[bar] = levels.at(frame, 0);
    }
  }

  draw(position, first, span) {
    const [pen, width, height] = blank(this.canvas);
    const [loudest, x] = [Math.max(...this.peaks), (frame) => (frame / Math.max(lastFrame, 1)) * (width - 2)];
    block(pen, "#f1f3f6", 0, 0, width, height);
    block(pen, BAND, x(first), 0, x(span) + 2, height);
    const side = (sign) => this.peaks.map((db, bar) => {
      const reach = 0.5 + (10 ** ((db - loudest) / 30) || 0) * (height / 2 - 3);
      return [((bar + 0.5) / this.peaks.length) * width, height / 2 + sign * reach];
    });
    fill(pen, [...side(1), ...side(-1).reverse()], "#8b97a8");
    block(pen, INK, x(position), 0, 2, height);
  }
}

/** A lane's estimate in words, and its measured value if it has one. */
function readings({ unit, values }, position) {
  const [value, sd, measured] = values.row(position);
  const estimate = `${value.toFixed(1)}${Number.isNaN(sd) ? "" : ` ± ${sd.toFixed(1)}`} ${unit}`;
  return [estimate, Number.isNaN(measured) ? "" : `measured ${measured.toFixed(1)}`];
}

/** A window of frames. Its curves are kept as a picture, so that playing redraws only the cursor and the readings. */
class Timeline {
  constructor(canvas) {
    Object.assign(this, { canvas, picture: document.createElement("canvas"), first: 0, lanes: data.curves.heights });
    this.span = clamp(lastFrame, 1, (canvas.clientWidth < 500 ? 1.5 : 4.5) / data.step_s);
  }

  zoom(factor, position) {
    const span = Math.min(clamp(this.span * factor, 20, 6000), Math.max(lastFrame, 1));
    this.first = position - ((position - this.first) * span) / this.span;
    this.span = span;
  }

  /** Moves the window by a share of its width, wherever that leaves the cursor. */
  pan(share) {
    this.first += share * this.span;
  }

  x(position) {
    return this.left + ((position - this.first) / this.span) * (this.right - this.left);
  }

  positionOf(x) {
    return this.first + ((x - this.left) / (this.right - this.left)) * this.span;
  }

  draw(position) {
    if (position !== this.followed && (position < this.first || position > this.first + this.span)) {
      this.first = position - this.span * (position < this.first ? 0.9 : 0.1);
    }
    this.followed = position;
    this.first = clamp(this.first, 0, Math.max(lastFrame - this.span, 0));
    const [pen, width, height] = blank(this.canvas);
    const state = [this.first, this.span, this.lanes, this.canvas.width, this.canvas.height];
    if (state.some((value, index) => value !== this.drawn?.[index])) {
      this.drawn = state;
      this.drawCurves(pen, width, height);
      Object.assign(this.picture, { width: this.canvas.width, height: this.canvas.height });
      this.picture.getContext("2d").drawImage(this.canvas, 0, 0);
    } else {
      pen.drawImage(this.picture, 0, 0, width, height);
    }
    if (this.x(position) >= this.left) block(pen, INK, this.x(position) - 0.5, 0, 1.25, height - 18);
    this.lanes.forEach((lane, index) => {
      const [estimate, measured] = readings(lane, position);
      const lines = [[lane.name, INK], [estimate, MUTED], [measured, MEASURED]].filter(([text]) => text);
      const shown = lines.slice(0, Math.max(Math.floor(this.laneHeight / 12.5), 1));
      const top = this.lanesTop + (index + 0.5) * this.laneHeight - 6.25 * (shown.length - 1);
      shown.forEach(([text, colour], line) => write(pen, text, 0, top + 12.5 * line, "left", colour, this.left - 6));
    });
  }

  drawCurves(pen, width, height) {
    [this.left, this.right] = [width < 500 ? 84 : 106, width - 2];
    const first = Math.floor(this.first);
    this.frames = Array.from({ length: Math.min(Math.ceil(this.span) + 2, data.frames - first) }, (_, index) => first + index);
    const row = (top, rowHeight, draw) => {
      pen.save();
      pen.beginPath();
      pen.rect(this.left, top, this.right - this.left, rowHeight);
      pen.clip();
      draw();
      pen.restore();
      block(pen, RULE, this.left, top + rowHeight - 1, this.right - this.left, 1);
    };
    let top = 0;
    for (const [name, tier] of [["Words", data.words], ["Phones", data.phones]].filter(([, tier]) => tier.length)) {
      write(pen, name, 0, top + 11, "left", INK);
      row(top, 22, () => this.drawTier(pen, tier, top));
      top += 22;
    }
    const spectrumHeight = Math.round(0.34 * (height - top));
    const topHz = Math.min(4800 / Math.min(data.model.size.mouth_scale, 1), 6000);
    const y = (hz) => top + spectrumHeight * (1 - hz / topHz);
    write(pen, "Formants", 0, top + 11, "left", INK);
    write(pen, "kHz", 0, top + 26, "left");
    for (let khz = 1; y(1000 * khz) > top + 6; khz++) write(pen, khz, this.left - 6, y(1000 * khz), "right");
    row(top, spectrumHeight, () => this.drawSpectrum(pen, y));

    this.lanesTop = top + spectrumHeight;
    this.laneHeight = (height - 18 - this.lanesTop) / this.lanes.length;
    this.lanes.forEach((lane, index) => {
      const laneTop = this.lanesTop + index * this.laneHeight;
      row(laneTop, this.laneHeight, () => this.drawLane(pen, lane, laneTop));
    });
    for (const seconds of ticks(secondsAt(this.first), secondsAt(this.first + this.span), (this.right - this.left) / 70)) {
      const x = this.x(positionAt(seconds));
      block(pen, MUTED, x, height - 19, 1, 4);
      write(pen, `${seconds} s`, x, height - 7, x > width - 24 ? "right" : "center");
    }
  }

  drawTier(pen, tier, top) {
    for (const [start, end, text] of tier) {
      const [from, to] = [Math.max(this.x(positionAt(start)), this.left), Math.min(this.x(positionAt(end)), this.right)];
      if (to <= from) continue;
      block(pen, "#eef2f8", from + 0.5, top + 1, to - from - 1, 19);
      if (pen.measureText(text).width < 1.6 * (to - from - 2)) write(pen, text, (from + to) / 2, top + 11, "center", INK, to - from - 2);
    }
  }

  drawSpectrum(pen, y) {
    if (data.spectrogram) this.drawSpectrogram(pen, y);
    const { measured_hz, fitted_hz } = data.curves;
    const dot = clamp((0.55 * (this.right - this.left)) / this.span, 0.8, 2.2);
    for (let formant = 0; formant < fitted_hz.width; formant++) {
      const points = (table) => this.frames.map((frame) => [this.x(frame), y(table.at(frame, formant))]);
      trace(pen, points(fitted_hz), "#ffffffb0", 3.2);
      trace(pen, points(fitted_hz), ESTIMATE, 1.4);
      for (const [x, level] of points(measured_hz)) block(pen, MEASURED, x - dot, level - dot, 2 * dot, 2 * dot);
    }
  }

  drawSpectrogram(pen, y) {
    const { shades, step_s, bin_hz } = data.spectrogram;
    const first = Math.max(Math.floor(secondsAt(this.first) / step_s), 0);
    const stride = Math.ceil((this.span * data.step_s) / step_s / 4000);
    const count = Math.ceil((this.span * data.step_s) / step_s / stride) + 2;
    const image = new ImageData(count, shades.width);
    for (let bin = 0; bin < shades.width; bin++) {
      for (let column = 0, byte = 4 * count * (shades.width - 1 - bin) + 3; column < count; column++, byte += 4) {
        image.data[byte] = 225 * shades.at(first + column * stride, bin) ** 1.5;
      }
    }
    const sheet = Object.assign(document.createElement("canvas"), { width: count, height: shades.width });
    sheet.getContext("2d").putImageData(image, 0, 0);
    const [left, right] = [-0.5, count - 0.5].map((column) => this.x(positionAt((first + column * stride) * step_s)));
    const [top, bottom] = [shades.width - 0.5, -0.5].map((bin) => y(bin * bin_hz));
    pen.drawImage(sheet, left, top, right - left, bottom - top);
  }

  drawLane(pen, { range: [low, high], values }, top) {
    const y = (value) => top + this.laneHeight * (0.5 - (0.86 * (value - (low + high) / 2)) / Math.max(high - low, 1));
    const points = (value) => this.frames.map((frame) => [this.x(frame), y(value(frame))]);
    for (const frame of this.frames.filter((frame) => data.curves.bridged.at(frame, 0))) {
      const [from, to] = [Math.floor(this.x(frame - 0.5)), Math.ceil(this.x(frame + 0.5))];
      block(pen, "#f0f1f4", from, top, to - from, this.laneHeight);
    }
    const edge = (sign) => points((frame) => values.at(frame, 0) + sign * values.at(frame, 1));
    fill(pen, [...edge(1), ...edge(-1).reverse()], BAND);
    trace(pen, points((frame) => values.at(frame, 2)), MEASURED, 1.3);
    trace(pen, points((frame) => values.at(frame, 0)), ESTIMATE, 1.6);
    pen.font = "10px system-ui, sans-serif";
    for (const value of ticks(low, Math.max(high, low + 1), Math.max(this.laneHeight / 16, 2))) {
      block(pen, MUTED, this.left, y(value), 4, 1);
      write(pen, value, this.left + 6, clamp(y(value), top + 5, top + this.laneHeight - 5), "left");
    }
  }
}
