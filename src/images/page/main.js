// Showing a frame with its curves, and tracing on it.

const get = (id) => document.getElementById(id);
const film = get("film");
const [width, height] = data.size;
/** A point is picked within this many screen pixels, and a tracked curve is taken over with at most this many points. */
const PICK_PX = 9;
const MOST_HANDLES = 24;

let frame = 1;
let view = [-0.5, -0.5, width, height];
let dragged = null;

const chosen = () => nameOf(frame, get("part").value);
const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const least = (costs) => costs.indexOf(Math.min(...costs));
const screenPixel = () => 1 / film.getScreenCTM().a;

/** The chosen part's points that can be dragged: the key's, or some of the tracked ones. */
function handles() {
  if (keyCurve(chosen()).length) return keyCurve(chosen());
  const points = tracked.get(chosen())?.[0] ?? [];
  const count = Math.min(points.length, MOST_HANDLES);
  const point = (_, index) => inside(points[Math.round((index * (points.length - 1)) / Math.max(count - 1, 1))]);
  return Array.from({ length: count }, point);
}

function inside(point) {
  return point.map((px, axis) => Math.round(100 * Math.max(-0.5, Math.min(px, data.size[axis] - 0.5))) / 100);
}

function pointed(event) {
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(film.getScreenCTM().inverse());
  return inside([x, y]);
}

function shape(kind, attributes) {
  const element = document.createElementNS(film.namespaceURI, kind);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function listFrames(id, frames) {
  const button = (own) => Object.assign(document.createElement("button"), { textContent: own, onclick: () => go(own) });
  if (get(id).dataset.frames !== String(frames)) get(id).replaceChildren(...frames.map(button));
  get(id).dataset.frames = frames;
}

function draw() {
  film.setAttribute("viewBox", view.join(" "));
  const kindOf = (name) => (keyCurve(name).length ? "key" : "tracked");
  const curves = data.parts.map((part) => {
    const name = nameOf(frame, part);
    const points = kindOf(name) === "key" ? keyCurve(name) : (tracked.get(name)?.[0] ?? []);
    return shape("polyline", { points: points.join(" "), class: `${kindOf(name)} ${name === chosen() ? "chosen" : ""}` });
  });
  const dots = handles().map(([cx, cy]) => shape("circle", { cx, cy, r: 3.5 * screenPixel(), class: kindOf(chosen()) }));
  film.lastChild.replaceChildren(...curves, ...dots);

  const confidence = tracked.get(chosen())?.[1];
  const untraced = confidence === undefined ? "Not traced here." : `Tracked, with a confidence of ${confidence} %.`;
  get("curve").textContent = kindOf(chosen()) === "key" ? `Traced, with ${handles().length} points.` : untraced;
  const unsaved = isStored ? "Not saved yet; this browser keeps your changes." : "Not saved, and lost if you close this page.";
  get("status").textContent = isSaved ? "" : unsaved;
  get("undo").disabled = !history.length;
  listFrames("keys", [...new Set(keyNames().map((name) => parseInt(name)))]);
}

function go(wanted) {
  frame = get("slider").value = get("frame").value = Math.max(1, Math.min(Math.round(wanted) || 1, data.frames.length));
  dragged = null;
  film.firstChild.setAttribute("href", `data:image/jpeg;base64,${data.frames[frame - 1]}`);
  draw();
}

/** Where a new point lengthens the curve least. */
function insertion(points, point) {
  const between = points.slice(1).map((next, index) => apart(points[index], point) + apart(point, next) - apart(points[index], next));
  return points.length < 2 ? points.length : least([apart(points[0], point), ...between, apart(points.at(-1), point)]);
}

function picked(event) {
  const distances = handles().map((point) => apart(point, pointed(event)));
  return Math.min(...distances) < PICK_PX * screenPixel() ? least(distances) : null;
}

film.addEventListener("pointerdown", (event) => {
  if (event.button !== 0) return;
  const points = handles();
  const index = picked(event);
  dragged = index ?? insertion(points, pointed(event));
  edit(chosen(), index === null ? points.toSpliced(dragged, 0, pointed(event)) : points);
  draw();
});
addEventListener("pointermove", (event) => {
  if (dragged === null) return;
  setCurve(chosen(), handles().with(dragged, pointed(event)));
  draw();
});
for (const kind of ["pointerup", "pointercancel"]) addEventListener(kind, () => (dragged = null));
film.addEventListener("contextmenu", (event) => {
  event.preventDefault();
  dragged = null;
  if (picked(event) !== null) edit(chosen(), handles().toSpliced(picked(event), 1));
  draw();
});
film.addEventListener("wheel", (event) => {
  event.preventDefault();
  const [x, y] = pointed(event);
  const scale = Math.max(Math.exp(event.deltaY / 500), 10 / view[2]);
  view = [x + (view[0] - x) * scale, y + (view[1] - y) * scale, view[2] * scale, view[3] * scale];
  if (view[2] >= width) view = [-0.5, -0.5, width, height];
  draw();
});

const actions = {
  adopt() {
    const others = keyNames().filter((name) => name.endsWith(`,${get("part").value}`));
    const nearest = others[least(others.map((name) => Math.abs(parseInt(name) - frame)))];
    edit(chosen(), handles().length ? handles() : keyCurve(nearest));
  },
  remove: () => edit(chosen(), []),
  undo() {
    if (!history.length) return;
    const [name, points] = history.pop();
    setCurve(name, points);
    get("part").value = name.split(",")[1];
    go(parseInt(name));
  },
  save: saveKeys,
};
for (const [id, action] of Object.entries(actions)) get(id).onclick = () => (action(), draw());
for (const id of ["slider", "frame"]) get(id).addEventListener(id === "slider" ? "input" : "change", () => go(get(id).value));
get("part").addEventListener("change", draw);
addEventListener("resize", draw);
addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (event.target.matches("input") || event.altKey) return;
  if (step) go(frame + step);
  else if (event.key === "z" && (event.ctrlKey || event.metaKey)) get("undo").click();
  else return;
  event.preventDefault();
});

document.title = get("title").textContent = `Tracing ${data.title}`;
get("part").append(...data.parts.map((part) => new Option(part.replace("_", " "), part)));
get("slider").max = get("frame").max = data.frames.length;
get("next").hidden = !data.suggested.length;
for (const [name, value] of Object.entries({ x: -0.5, y: -0.5, width, height })) film.firstChild.setAttribute(name, value);
listFrames("suggested", data.suggested);
go(1);
dispatchEvent(new Event("page-ready"));
