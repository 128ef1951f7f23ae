
// The head. Paint is set as attributes, so that a saved frame needs no style sheet.

function addShape(parent, kind, attributes = {}) {
  return setAttributes(parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", kind)), attributes);
}

function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/** A smooth path through points. Each handle is a third of its own segment, so uneven spacing makes no loops. */
function smoothPath(points, closed) {
  const count = points.length;
  const at = (index) => points[closed ? (index + count) % count : clamp(index, 0, count - 1)];
  const text = (point) => point.map((mm) => mm.toFixed(2)).join(" ");
  const heading = (from, to) => {
    const length = Math.hypot(to[0] - from[0], to[1] - from[1]) || 1;
    return [(to[0] - from[0]) / length, (to[1] - from[1]) / length];
  };
  const handle = (index, reach) => {
    const [arriving, leaving] = [heading(at(index - 1), at(index)), heading(at(index), at(index + 1))];
    const tangent = heading([0, 0], [arriving[0] + leaving[0], arriving[1] + leaving[1]]);
    return at(index).map((mm, axis) => mm + reach * tangent[axis]);
  };
  let path = count ? `M${text(at(0))}` : "";
  for (let index = 0; index < (closed ? count : count - 1); index++) {
    const [from, to] = [at(index), at(index + 1)];
    const reach = Math.hypot(to[0] - from[0], to[1] - from[1]) / 3;
    path += `C${text(handle(index, reach))} ${text(handle(index + 1, -reach))} ${text(to)}`;
  }
  return closed && count ? `${path}Z` : path;
}

class HeadView {
  constructor(svg) {
    const { parts, labels, view_mm: [[left, bottom], [right, top]] } = data.head.drawing;
    const box = { x: left, y: -top, width: right - left, height: top - bottom };
    // Text and marks keep their size on the screen whatever the size of the head.
    const em = (this.em = box.width / 36);
    this.svg = setAttributes(svg, { viewBox: Object.values(box).join(" "), "font-family": "system-ui, sans-serif" });
    addShape(addShape(svg, "clipPath", { id: "view" }), "rect", { ...box, rx: em / 2 });
    const pen = { "stroke-width": 0.5, "stroke-linejoin": "round", "stroke-linecap": "round" };
    const scene = addShape(svg, "g", { "clip-path": "url(#view)", ...pen });
    addShape(scene, "rect", { ...box, fill: "#fff" });
    this.paths = parts.map(({ name, paint }) => addShape(scene, "path", { class: name, ...paint }));

    const names = addShape(scene, "g", { class: "names", "font-size": em, "text-anchor": "middle", fill: INK });
    this.pointers = labels.map(([name, [x, y]]) => {
      const line = addShape(names, "line", { stroke: INK, "stroke-width": 0.25, "stroke-opacity": 0.7 });
      addShape(names, "text", { x, y: em / 3 - y }).textContent = name;
      return { line, x, y: -y, halfWidth: (0.28 * name.length + 0.2) * em };
    });

    const sensors = addShape(scene, "g", { class: "sensors" });
    const dot = (fill) => addShape(sensors, "circle", { r: 0.22 * em, fill, stroke: "#fff", "stroke-width": 0.2 });
    this.sensors = data.curves.heights.map(() => ({
      spread: addShape(sensors, "ellipse", { class: "uncertainty", fill: "none", stroke: ESTIMATE, "stroke-width": 0.25 }),
      measured: dot(MEASURED),
      estimate: dot(ESTIMATE),
    }));

    const [x, y] = [right - em, -bottom - em];
    addShape(scene, "path", { d: `M${x} ${y}h-10`, stroke: INK, "stroke-linecap": "butt" });
    addShape(scene, "text", { x: x - 5, y: y - em / 3, "font-size": 0.8 * em, "text-anchor": "middle", fill: MUTED }).textContent = "1 cm";
    this.phone = addShape(scene, "text", { x, y: 2.2 * em - top, "font-size": 2 * em, "text-anchor": "end", fill: INK });
  }

  draw(position) {
    const row = data.head.points_mm.row(position);
    let next = 0;
    const take = () => [row[next++], -row[next++]];
    data.head.drawing.parts.forEach(({ points, closed }, index) => {
      this.paths[index].setAttribute("d", smoothPath(Array.from({ length: points }, take), closed));
    });
    for (const { line, x, y, halfWidth } of this.pointers) {
      // The line starts where it leaves the text's box.
      const [x2, y2] = take();
      const share = Math.min(halfWidth / Math.abs(x2 - x), (0.7 * this.em) / Math.abs(y2 - y), 1);
      setAttributes(line, { x1: x + share * (x2 - x), y1: y + share * (y2 - y), x2, y2 });
    }
    this.sensors.forEach(({ spread, estimate, measured }, index) => {
      const [x, rx, measuredX] = data.curves.advances[index].values.row(position);
      const [y, ry, measuredY] = data.curves.heights[index].values.row(position);
      const known = Number.isFinite(measuredX + measuredY);
      setAttributes(spread, { cx: x, cy: -y, rx, ry });
      setAttributes(estimate, { cx: x, cy: -y });
      setAttributes(measured, known ? { cx: measuredX, cy: -measuredY, display: "inline" } : { display: "none" });
    });
    this.phone.textContent = labelAt(data.phones, secondsAt(position));
  }

  show(layer, shown) {
    for (const element of this.svg.querySelectorAll(`.${layer}`)) element.setAttribute("display", shown ? "inline" : "none");
  }

  save(name) {
    const figure = this.svg.cloneNode(true);
    const { x, y, width, height } = this.svg.viewBox.baseVal;
    const [em, has] = [this.em, (layer) => figure.querySelector(`.${layer}:not([display=none])`)];
    // The head is drawn in millimetres, so this is its natural size.
    const size = { width: `${width.toFixed(1)}mm`, height: `${(height + 2 * em).toFixed(1)}mm` };
    setAttributes(figure, { ...size, viewBox: [x, y, width, height + 2 * em].join(" ") });
    const key = addShape(figure, "g", { class: "key", "font-size": 0.9 * em, fill: INK });
    const marks = [
      [has("sensors"), "estimated sensor", { fill: ESTIMATE }],
      [has("sensors") && data.curves.has_sensors, "measured sensor", { fill: MEASURED }],
      [has("uncertainty"), "1 standard deviation", data.head.drawing.parts.find(({ name }) => name === "uncertainty").paint],
    ];
    marks.filter(([isShown]) => isShown).forEach(([, text, paint], index) => {
      const left = x + em + index * 11 * em;
      addShape(key, "circle", { cx: left, cy: y + height + em, r: 0.35 * em, ...paint });
      addShape(key, "text", { x: left + 0.7 * em, y: y + height + 1.3 * em }).textContent = text;
    });
    const file = new Blob([new XMLSerializer().serializeToString(figure)], { type: "image/svg+xml" });
    const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: name });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  }
}
