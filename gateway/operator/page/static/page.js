// The server renders every view. This script starts the page, and does what every view needs once it appears.
import "./kill.js"; // If it fails to load, so does the page, which must not show a Halt that does nothing.
import { fade } from "./live.js";
import { load } from "./network.js";
import { localise } from "./times.js";

const DOUBLE_TAP_MS = 400;
const byId = (id) => document.getElementById(id);

// A one-time link's secret leaves the address bar at once. Only the button spends it.
let code = location.pathname === "/sign-in" ? location.hash.slice(1) : "";
if (code) history.replaceState(null, "", "/sign-in");

let settling; // While it is set, a tap may have been meant for the view before.
document.addEventListener("view", () => {
  const main = document.querySelector("main");
  document.documentElement.lang = main.lang;
  if (document.activeElement === document.body) main.focus({ preventScroll: true });
  if (byId("by-link")) offerLink(code);
  clearTimeout(settling);
  document.body.classList.add("settling");
  settling = setTimeout(() => {
    document.body.classList.remove("settling");
    document.dispatchEvent(new Event("settled"));
  }, DOUBLE_TAP_MS);
});

document.addEventListener("htmx:afterSwap", () => localise(document));
document.addEventListener("done", ({ target }) => fade(target.closest("li")));
document.addEventListener("refused", ({ target }) => target.id === "by-link" && offerLink(""));
addEventListener("hashchange", () => byId("by-link") && location.reload()); // A new link was pasted.

document.addEventListener("click", ({ target }) => {
  if (target.id === "toast") target.hidden = true;
  if (!target.dataset.language) return;
  localStorage.language = target.dataset.language;
  location.reload();
});

function offerLink(secret) {
  code = byId("by-link").elements.code.value = secret;
  byId("by-link").hidden = !secret;
  byId("by-token").hidden = Boolean(secret);
}

setInterval(() => localise(document), 30_000);
load();
