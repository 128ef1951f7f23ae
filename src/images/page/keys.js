// The key frames' curves. Every change is kept in the browser's storage, for this film, until it comes back as a file.

const data = JSON.parse(document.getElementById("data").textContent);
const nameOf = (frame, part) => `${frame},${part}`;
const byName = (curves) => new Map(curves.map(([frame, part, ...rest]) => [nameOf(frame, part), rest]));
const given = byName(data.keys);
const tracked = byName(data.tracked);
const STORE = `artinv-trace-${data.filmId}`;

/** Each changed curve's points by its name, with what they replaced. A removed curve has no points. */
let changes = {};
let isStored = true;
let isSaved = true;
const history = [];

const givenText = (name) => JSON.stringify(given.get(name)?.[0] ?? []);
const keyCurve = (name) => changes[name]?.points ?? given.get(name)?.[0] ?? [];

/** The names of the curves that have points, by frame. */
function keyNames() {
  const names = [...new Set([...given.keys(), ...Object.keys(changes)])];
  return names.filter((name) => keyCurve(name).length).sort((a, b) => parseInt(a) - parseInt(b));
}

/** Takes up the stored changes, except to curves that the keys' file has had changed since. */
function restore() {
  try {
    const stored = Object.entries(JSON.parse(localStorage.getItem(STORE)) ?? {});
    changes = Object.fromEntries(stored.filter(([name, change]) => change.replaced === givenText(name)));
    isSaved = !Object.keys(changes).length;
  } catch {
    isStored = false;
  }
}

function setCurve(name, points) {
  changes[name] = { points, replaced: givenText(name) };
  isSaved = false;
  try {
    // Another page of this film may have stored curves of its own.
    localStorage.setItem(STORE, JSON.stringify({ ...JSON.parse(localStorage.getItem(STORE)), [name]: changes[name] }));
  } catch {
    isStored = false;
  }
}

/** A change that can be undone. */
function edit(name, points) {
  history.push([name, keyCurve(name)]);
  setCurve(name, points);
}

function saveKeys() {
  const rows = keyNames().flatMap((name) => keyCurve(name).map(([x, y]) => `${name},${x},${y}\n`));
  const href = URL.createObjectURL(new Blob(["frame,part,x_px,y_px\n", ...rows], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: `${data.title}-keys.csv` }).click();
  isSaved = true;
}

addEventListener("beforeunload", (event) => isSaved || isStored || event.preventDefault());
restore();
