// Runs a test inside a page, and leaves its result and any errors in place of the page.

const errors = [];
const find = (selector) => document.querySelector(selector);
const outline = (part) => find(`#head .${part}`).getAttribute("d");
const press = (key, shiftKey = false) =>
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key, shiftKey, bubbles: true }));

function choose(selector, value) {
  find(selector).value = value;
  for (const kind of ["input", "change"]) find(selector).dispatchEvent(new Event(kind));
}

/** The file that an action offers for download. */
function download(action) {
  let file;
  URL.createObjectURL = (blob) => ((file = blob), "blob:");
  HTMLAnchorElement.prototype.click = () => {};
  window.Blob = function (parts) {
    this.text = parts.join("");
  };
  action();
  return file.text;
}

function finish(result) {
  // The page's own timers would not find its elements any more.
  for (let timer = setTimeout(() => {}); timer > 0; timer--) clearTimeout(timer);
  const output = Object.assign(document.createElement("output"), { textContent: JSON.stringify({ errors, result }) });
  document.documentElement.replaceChildren(output);
  // Firefox prints this, and Chromium the whole page.
  window.dump?.(`${output.outerHTML}\n`);
}

function fail(message) {
  errors.push(String(message));
  finish(null);
}

addEventListener("error", (event) => fail(event.message));
addEventListener("unhandledrejection", (event) => fail(event.reason));
addEventListener("securitypolicyviolation", (event) => fail(`blocked ${event.blockedURI}`));
addEventListener("page-ready", async () => finish(await test()));
