
// The text of the page, and its controls. Whatever came from a file is set as text, never as markup.

function addNote(text) {
  byId("notes").appendChild(document.createElement("li")).textContent = text;
}

function describe() {
  const { name, credit, size } = data.model;
  const resized = size.mouth_scale !== 1 || size.pharynx_scale !== 1;
  const scales = `, mouth\u00a0×${size.mouth_scale.toFixed(2)}, pharynx\u00a0×${size.pharynx_scale.toFixed(2)}`;
  const cues = new Intl.ListFormat("en-GB").format(data.cues);
  document.title = byId("title").textContent = data.title;
  byId("facts").textContent = `${(lastFrame * data.step_s).toFixed(2)} s · model ${name}${resized ? scales : ""} · from ${cues}`;
  byId("cues").textContent = cues;
  byId("credit").textContent = `Made by artinv ${data.version}. Model: ${credit}`;
  byId("summary").textContent = data.summary;
  byId("scores").firstChild.textContent = data.summary?.split("\n")[0];
  byId("scores").hidden = !data.summary;
  byId("labels").hidden = !data.phones.length && !data.words.length;
  if (data.curves.has_sensors) {
    addNote(data.calibrated
      ? "The codebook is calibrated, so measured sensors are shown where they were measured."
      : "Each measured sensor is moved so that its mean is the model's. Compare movements, not places.");
  }
  data.notes.forEach(addNote);
}

describe();
const [head, timeline, overview] = [new HeadView(byId("head")), new Timeline(byId("timeline")), new Overview(byId("overview"))];
const player = new Player(draw);
let announced = {};

function draw() {
  const { position, playing, name } = player;
  head.draw(position);
  drawTube(byId("tube"), position);
  timeline.draw(position);
  overview.draw(position, timeline.first, timeline.span);
  byId("position").value = position;
  byId("clock").textContent = `${secondsAt(position).toFixed(2)} s`;
  // Rewriting a control on every frame would disturb a click on it.
  const action = playing ? "Pause" : "Play";
  if (byId("play").textContent !== action) byId("play").textContent = action;
  if (byId("sound").dataset.name !== name) byId("sound").value = byId("sound").dataset.name = name;
  if (position !== announced.position) announced = { position, timer: announced.timer ?? setTimeout(announce, 350) };
}

/** Puts the moment into the address, and reads it out. Browsers limit how often an address may change. */
function announce() {
  announced.timer = null;
  const seconds = secondsAt(Math.round(player.position));
  // In a notebook's frame, a bare fragment would be taken for the notebook's own address.
  history.replaceState(null, "", `${location.href.split("#")[0]}#t=${+seconds.toFixed(3)}`);
  if (player.playing) return;
  const lanes = timeline.lanes.map((lane) => [lane.name, ...readings(lane, player.position)].join(" ").trim());
  const said = [`${seconds.toFixed(2)} s`, labelAt(data.words, seconds), labelAt(data.phones, seconds), ...lanes];
  byId("readings").textContent = said.filter(Boolean).join(", ");
}

function zoom(factor) {
  timeline.zoom(factor, player.position);
  draw();
}

function pan(share) {
  timeline.pan(share);
  draw();
}

const middleOf = ([start, end]) => Math.round(positionAt((start + end) / 2));

/** Goes to the middle of a tier's next interval, or of the one before. */
function stepLabel(tier, direction) {
  const beyond = tier.map(middleOf).filter((middle) => direction * (middle - player.position) > 0);
  if (beyond.length) player.step(beyond.at(direction > 0 ? 0 : -1) - Math.round(player.position));
}

/** Goes to the next label that is the text, or else that has it in any letter case, and round to the first. */
function search(text) {
  const all = [...data.phones, ...data.words].sort((a, b) => middleOf(a) - middleOf(b));
  const same = all.filter(([, , label]) => label === text);
  const found = same.length ? same : all.filter(([, , label]) => label.toLowerCase().includes(text.toLowerCase()));
  const next = found.find((label) => middleOf(label) > player.position) ?? found[0];
  if (next) player.step(middleOf(next) - Math.round(player.position));
  byId("sought").setCustomValidity(next ? "" : "No label has this text.");
  byId("sought").reportValidity();
}

function switchSound() {
  if (byId("recording-wav")) player.set({ name: player.name === "recording" ? "resynthesis" : "recording" });
}

const save = () => head.save(`${data.title.replace(/\.\w+$/, "")}-${secondsAt(player.position).toFixed(2)}s.svg`);

const KEYS = {
  " ": () => player.toggle(),
  arrowleft: (event) => player.step(event.shiftKey ? -10 : -1),
  arrowright: (event) => player.step(event.shiftKey ? 10 : 1),
  "[": () => stepLabel(data.phones, -1),
  "]": () => stepLabel(data.phones, 1),
  ",": () => stepLabel(data.words, -1),
  ".": () => stepLabel(data.words, 1),
  home: () => player.set({ position: 0 }),
  end: () => player.set({ position: lastFrame }),
  "+": () => zoom(0.5),
  "=": () => zoom(0.5),
  "-": () => zoom(2),
  r: switchSound,
  s: (event) => event.repeat || save(),
};
addEventListener("keydown", (event) => {
  const action = KEYS[event.key.toLowerCase()];
  const isOwn = event.target === byId("sought") || (event.key === " " && event.target.matches?.("button, summary, [type=checkbox]"));
  // Many keyboards make a bracket with Alt, or with AltGr, which also sets Ctrl.
  const isShortcut = event.metaKey || (event.altKey ? !"[]".includes(event.key) : event.ctrlKey);
  if (!action || isOwn || isShortcut) return;
  event.preventDefault();
  action(event);
});
// A control that was clicked gives the space bar back to the player.
addEventListener("click", (event) => event.detail && !event.target.closest("select, #sought") && document.activeElement?.blur());

byId("play").onclick = () => player.toggle();
byId("back").onclick = () => player.step(-1);
byId("forward").onclick = () => player.step(1);
byId("zoom-in").onclick = () => zoom(0.5);
byId("zoom-out").onclick = () => zoom(2);
byId("pan-back").onclick = () => pan(-0.5);
byId("pan-forward").onclick = () => pan(0.5);
for (const tier of ["phones", "words"]) {
  const [back, forward] = byId(`step-${tier}`).children;
  [back.onclick, forward.onclick] = [-1, 1].map((direction) => () => stepLabel(data[tier], direction));
  byId(`step-${tier}`).hidden = !data[tier].length;
}
byId("search").onsubmit = (event) => {
  event.preventDefault();
  search(byId("sought").value.trim());
};
byId("sought").oninput = ({ target }) => target.setCustomValidity("");
byId("save").onclick = save;
byId("position").max = lastFrame;
byId("position").oninput = ({ target }) => player.set({ position: +target.value });
byId("speed").onchange = ({ target }) => player.set({ speed: +target.value });
byId("sound").onchange = ({ target }) => player.set({ name: target.value });
byId("sound").options[0].disabled = !byId("recording-wav");
byId("lanes").onchange = ({ target }) => {
  timeline.lanes = data.curves[target.value];
  draw();
};
for (const layer of ["uncertainty", "sensors", "names"]) {
  byId(`show-${layer}`).onchange = ({ target }) => head.show(layer, target.checked);
}

/** Calls `go` with the place of a click or a drag. A touch may yet become a scroll, so it waits until it moves sideways. */
function onScrub(canvas, go) {
  let touch;
  const across = (event) => event.clientX - canvas.getBoundingClientRect().left;
  canvas.onpointerdown = (event) => {
    touch = event.pointerType === "touch" ? event : null;
    if (!touch && event.button === 0) go(across(event));
  };
  canvas.onpointermove = (event) => {
    if (touch && Math.abs(event.clientX - touch.clientX) > Math.max(8, Math.abs(event.clientY - touch.clientY))) touch = null;
    if (!touch && event.buttons === 1) go(across(event));
  };
  canvas.onpointerup = (event) => touch && Math.abs(event.clientY - touch.clientY) < 8 && go(across(event));
}
onScrub(byId("timeline"), (x) => {
  if (x >= timeline.left) player.set({ position: Math.min(timeline.positionOf(x), Math.floor(timeline.first + timeline.span)) });
});
onScrub(byId("overview"), (x) => player.set({ position: ((x - 1) / (byId("overview").clientWidth - 2)) * lastFrame }));
byId("timeline").onwheel = (event) => {
  const pixels = event.shiftKey ? event.deltaX || event.deltaY : event.deltaX;
  if (!event.shiftKey && Math.abs(pixels) <= Math.abs(event.deltaY)) return;
  event.preventDefault();
  pan(pixels / (timeline.right - timeline.left));
};
addEventListener("resize", draw);

function followAddress() {
  player.set({ position: positionAt(parseFloat(new URLSearchParams(location.hash.slice(1)).get("t"))) || 0 });
}
addEventListener("hashchange", followAddress);
followAddress();
dispatchEvent(new Event("page-ready"));
