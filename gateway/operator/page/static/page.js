// The server renders every view. This script carries the session's key, and keeps views up to date.
import { fade, merge } from "./live.js";
import { localise } from "./times.js";

const KEY = "anchorgate-key";
const DOUBLE_TAP_MS = 400;
const byId = (id) => document.getElementById(id);

// A one-time link's secret leaves the address bar at once. Only the button spends it.
let code = location.pathname === "/sign-in" ? location.hash.slice(1) : "";
if (code) history.replaceState(null, "", "/sign-in");

document.addEventListener("htmx:configRequest", ({ detail }) => {
  detail.headers[KEY] = localStorage.getItem(KEY) ?? "";
  if (localStorage.language) detail.headers["Accept-Language"] = localStorage.language;
});

// A hidden tab asks each question once, since some are never repeated, and then rests.
const asked = new WeakSet();
document.addEventListener("htmx:beforeRequest", (event) => {
  const { elt } = event.detail;
  if (document.hidden && isWatch(elt) && asked.has(elt)) event.preventDefault();
  asked.add(elt);
});

// Leaving a view ends its questions. A browser has six connections to us, and if they all waited for a stuck
// database, Stop would wait too. A late answer could also take the place of the view that Stop has opened.
const unanswered = new Set();
document.addEventListener("htmx:beforeSend", ({ detail: { xhr, target, requestConfig } }) => {
  if (requestConfig.verb !== "get") return;
  if (target === document.body) for (const earlier of unanswered) abandon(earlier);
  unanswered.add(xhr);
  xhr.addEventListener("loadend", () => unanswered.delete(xhr));
});

const abandoned = new WeakSet();
function abandon(xhr) {
  abandoned.add(xhr);
  xhr.abort();
}

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const { xhr, requestConfig: { elt, verb, path } } = detail;
  // Even a swap of nothing would carry the preserved counts off into the answer.
  if (isMerged(elt)) detail.shouldSwap = false;
  if (xhr.status < 400) return;
  const signedOut = xhr.status === 401 && path !== "/sign-in";
  const wholeView = verb === "get" && detail.target === document.body;
  if (signedOut || wholeView) {
    detail.shouldSwap = true;
  } else if (!isWatch(elt)) {
    // The view stays as it is, so a refusal loses nothing that was typed.
    toast(parse(xhr).getElementById("problem")?.textContent ?? xhr.statusText);
    if (elt.id === "by-link") offerLink("");
  }
});

document.addEventListener("htmx:afterRequest", ({ detail: { xhr, elt } }) => {
  if (xhr.getResponseHeader(KEY)) {
    localStorage.setItem(KEY, xhr.getResponseHeader(KEY));
    if (location.pathname === "/sign-in") location.replace("/");
    else location.reload();
  }
  if (!elt.isConnected || abandoned.has(xhr)) return; // a late answer for a view that has been left
  const failed = xhr.status === 0 || xhr.status >= 500;
  if (byId("offline") && (isWatch(elt) || xhr.status === 0)) byId("offline").hidden = !failed;
  if (xhr.status === 200 && isMerged(elt)) merge(parse(xhr));
});

let settling; // while it is set, a tap may have been meant for the view before
document.addEventListener("htmx:afterSwap", ({ detail }) => {
  localise(document);
  if (detail.target !== document.body) return;
  const main = document.querySelector("main");
  document.documentElement.lang = main.lang;
  if (document.activeElement === document.body) main.focus({ preventScroll: true });
  if (byId("by-link")) offerLink(code);
  clearTimeout(settling);
  document.body.classList.add("settling");
  settling = setTimeout(() => {
    settling = null;
    document.body.classList.remove("settling");
    allowOnceRead();
  }, DOUBLE_TAP_MS);
});

document.addEventListener("done", ({ target }) => fade(target.closest("li")));
addEventListener("scroll", allowOnceRead, { passive: true });
addEventListener("resize", allowOnceRead);
addEventListener("hashchange", () => location.reload()); // a new link, pasted over the sign-in form

document.addEventListener("click", ({ target }) => {
  if (target.id === "toast") target.hidden = true;
  if (!target.dataset.language) return;
  localStorage.language = target.dataset.language;
  location.reload();
});

// The last clause of a long command matters as much as the first.
function allowOnceRead() {
  const approve = byId("approve");
  if (settling || !approve?.disabled) return;
  const top = (element) => element.getBoundingClientRect().top;
  approve.disabled = top(byId("end-of-call")) > top(approve.form);
}

function offerLink(secret) {
  code = byId("by-link").elements.code.value = secret;
  byId("by-link").hidden = !secret;
  byId("by-token").hidden = Boolean(secret);
}

let fading;
function toast(text) {
  const box = byId("toast");
  Object.assign(box, { textContent: text, hidden: false });
  clearTimeout(fading);
  fading = setTimeout(() => (box.hidden = true), 10_000);
}

const isWatch = (element) => element.hasAttribute("data-watch");
const isMerged = (element) => element.closest("[data-watch], [data-merge]");
const parse = (xhr) => new DOMParser().parseFromString(xhr.responseText, "text/html");

setInterval(() => localise(document), 30_000);
htmx.ajax("GET", location.pathname + location.search, document.body);
