// The rules for every request of every view. htmx sends the requests, and this module judges their answers.
//
// - Only the gateway's own answer is shown. Whatever a proxy says in its place counts as no answer.
// - An answer is shown only on the view that asked for it.
// - A GET is a question. It is dropped as soon as its answer could be out of date.
// - Any other request is a press. It is sent at once and never repeated. If the gateway does not confirm it,
//   that is said in a notice that lasts.
import { merge, remember } from "./live.js";
import { notices, pressOf } from "./notices.js";

const KEY = "anchorgate-key";
const OURS = "anchorgate-page"; // The gateway puts this header on every answer.
const CONNECTIONS = 6; // A browser opens no more than this to one host.
const PATIENCE_MS = 5000;
const RETRY_MS = 2000;
const byId = (id) => document.getElementById(id);

const underWay = new Set(); // The oldest comes first.
const askedOnce = new WeakSet();
let visit = 0; // It counts the times that the operator has asked for another view.

/** Go to another view. */
export function open(path) {
  load(path, { push: "true" });
}

/** Show the view that the address bar names. */
export function load(path = location.pathname + location.search, options = {}) {
  htmx.ajax("GET", path, { target: document.body, ...options }).catch(() => {}); // `finish` reports it.
}

/** Send a press that waits for nothing, not even for an earlier press of the same button. */
export function sendAtOnce(path, values, notice) {
  const source = document.body.appendChild(Object.assign(document.createElement("i"), { hidden: true, notice }));
  source.dataset.merge = "";
  makeRoom();
  htmx.ajax("POST", path, { source, values, swap: "none" }).catch(() => {}).finally(() => source.remove());
}

// htmx fires this first. It would otherwise queue a request behind an earlier one of the same element.
document.addEventListener("htmx:confirm", (event) => {
  const { elt, verb, target } = event.detail;
  const earlier = [...underWay].find((request) => request.elt === elt);
  if (isWatch(elt)) {
    // A hidden tab asks each question once, since some are never repeated, and then rests.
    if (earlier || (document.hidden && askedOnce.has(elt))) event.preventDefault();
    askedOnce.add(elt);
  } else if (verb !== "get") {
    if (earlier) event.preventDefault();
    else for (const request of underWay) if (request.isView) drop(request); // The operator is staying.
  } else if (target === document.body) {
    visit += 1;
    makeRoom();
  } else if (earlier) {
    drop(earlier);
  }
});

document.addEventListener("htmx:configRequest", ({ detail: { headers } }) => {
  headers[KEY] = localStorage.getItem(KEY) ?? "";
  headers["Cache-Control"] = "no-cache"; // Otherwise Chromium queues it behind another for the same address.
  if (localStorage.language) headers["Accept-Language"] = localStorage.language;
});

document.addEventListener("htmx:beforeSend", ({ detail: { xhr, target, requestConfig, pathInfo } }) => {
  const { elt, verb, triggeringEvent } = requestConfig;
  const request = { xhr, elt, visit, path: pathInfo.finalRequestPath, sentAt: performance.now() };
  request.main = document.querySelector("main");
  request.isPress = verb !== "get";
  request.isView = !request.isPress && target === document.body;
  if (request.isPress) beginPress(request, triggeringEvent?.submitter ?? elt);
  if (request.isView) document.body.classList.add("loading");
  const patience = setTimeout(() => reportSilence(request), PATIENCE_MS);
  // These listeners are not on the document, which hears nothing of an element that has been swapped out.
  const judge = (event) => event.detail.xhr !== xhr || receive(request) || event.preventDefault();
  elt.addEventListener("htmx:beforeOnLoad", judge);
  xhr.addEventListener("loadend", () => {
    elt.removeEventListener("htmx:beforeOnLoad", judge);
    clearTimeout(patience);
    finish(request);
  });
  underWay.add(request);
});

document.addEventListener("htmx:afterSwap", ({ detail: { target, xhr } }) => {
  if (target !== document.body) return;
  remember(parse(xhr));
  document.dispatchEvent(new Event("view"));
});

document.addEventListener("htmx:historyCacheMiss", (event) => {
  event.preventDefault(); // htmx would fetch the view itself, by none of these rules.
  load();
});

document.addEventListener("visibilitychange", () => {
  if (document.hidden) return;
  dropWatches(); // They were asked before the tab slept, perhaps on a network that is gone.
  refresh();
});

function beginPress(request, button) {
  const { elt } = request;
  byId("toast")?.toggleAttribute("hidden", true);
  elt.querySelector("[data-refusal]")?.toggleAttribute("hidden", true);
  elt.setAttribute("aria-busy", "true");
  // Signing in decides nothing, so its failure needs no lasting notice.
  if (request.path === "/sign-in") return;
  request.notice = notices.sending(elt.notice ?? pressOf(button));
}

/** Take in an answer, and return whether htmx may swap it in. */
function receive(request) {
  const { xhr, elt, isPress, isView } = request;
  if (!xhr.getResponseHeader(OURS)) return false;
  request.answer = parse(xhr);
  // The gateway redirects a press only once it is done, whatever then becomes of the view that follows.
  request.isDone = xhr.status < 400 || new URL(xhr.responseURL).pathname !== new URL(request.path, location).pathname;
  // A question that is still unanswered may have been asked before this press took effect.
  if (isPress) dropWatches();
  if (xhr.getResponseHeader(KEY)) return signIn(xhr.getResponseHeader(KEY));
  request.isLate = request.visit !== visit || !(isView || elt.isConnected);
  if (request.isLate) return false;
  if (xhr.status >= 400) {
    const isSignedOut = xhr.status === 401 && request.path !== "/sign-in";
    return (isView || isSignedOut || (request.isDone && !isMerged(elt))) && Boolean(request.answer.querySelector("main"));
  }
  if (xhr.status !== 200 || !isMerged(elt)) return true;
  merge(request.answer, request.sentAt);
  document.dispatchEvent(new CustomEvent("merged", { detail: request.answer }));
  return false;
}

function finish(request) {
  const { xhr, elt, answer } = request;
  underWay.delete(request);
  if (request.isView && request.visit === visit) document.body.classList.remove("loading");
  if (request.isPress) return finishPress(request);
  if (request.isDropped || request.isLate) return;
  if (isWatch(elt)) return showFreshness(elt, Boolean(answer) && xhr.status < 400);
  if (request.isView && !answer?.querySelector("main")) {
    notices.unopened(request.path, causeOf(request));
    refresh();
  } else if (!request.isView && (!answer || xhr.status >= 400)) {
    showRefusal(elt, causeOf(request));
  }
}

function finishPress(request) {
  const { xhr, elt, answer, notice } = request;
  elt.removeAttribute("aria-busy");
  if (request.isDone) {
    if (notice) notices.confirmed(notice, Number(answer.querySelector("[data-version]")?.dataset.version));
    document.dispatchEvent(new CustomEvent("succeeded", { detail: { notice, answer } }));
  } else if (!notice || (answer && xhr.status < 500 && !request.isLate && elt.isConnected && !notice.curl)) {
    // The view stays as it is, so a refusal loses nothing that was typed.
    showRefusal(elt, causeOf(request));
    if (notice) notices.remove(notice);
  } else {
    notices.failed(notice, causeOf(request), answer && xhr.status);
  }
  if (!request.isDropped && (request.main?.isConnected || request.isLate)) refresh();
}

/** The request stays open, since its answer may yet come. */
function reportSilence(request) {
  if (request.notice) notices.failed(request.notice, notices.text("silence"));
  else if (request.isView) notices.unopened(request.path, notices.text("silence"));
  else if (isWatch(request.elt)) showFreshness(request.elt, false);
}

function causeOf({ xhr, answer, path }) {
  if (!answer) return notices.text(xhr.status ? "proxy" : "silence").replace("{status}", xhr.status);
  if (xhr.status === 401 && path !== "/sign-in") return notices.text("signed-out");
  const isJson = xhr.getResponseHeader("content-type")?.includes("json");
  const detail = isJson ? JSON.parse(xhr.responseText).detail : answer.getElementById("problem")?.textContent;
  return detail ?? `${xhr.status} ${xhr.statusText}`;
}

function showRefusal(elt, text) {
  const box = elt.querySelector("[data-refusal]") ?? byId("toast");
  Object.assign(box, { textContent: text, hidden: false });
  box.scrollIntoView({ block: "nearest" });
  elt.dispatchEvent(new Event("refused", { bubbles: true }));
}

/** A view is up to date only while every one of its watches is answered. */
function showFreshness(watch, isFresh) {
  if (!watch.isConnected) return;
  watch.toggleAttribute("data-failing", !isFresh);
  byId("offline").hidden = !document.querySelector("[data-failing]");
  if (!isFresh && !watch.getAttribute("hx-trigger").includes("every")) setTimeout(() => ask(watch), RETRY_MS);
}

function refresh() {
  document.querySelectorAll("[data-watch]").forEach(ask);
}

function ask(watch) {
  if (watch.isConnected) htmx.ajax("GET", watch.getAttribute("hx-get"), { source: watch }).catch(() => {});
}

/** The way to the kill switch must not wait for a connection, so questions and the oldest presses give up theirs. */
function makeRoom() {
  for (const request of underWay) if (!request.isPress) drop(request);
  const presses = [...underWay].filter((request) => request.isPress);
  for (const request of presses.slice(0, 2 - CONNECTIONS)) drop(request);
}

function dropWatches() {
  for (const request of underWay) if (isWatch(request.elt)) drop(request);
}

function drop(request) {
  request.isDropped = true;
  request.xhr.abort();
}

function signIn(key) {
  localStorage.setItem(KEY, key);
  if (location.pathname === "/sign-in") location.replace("/");
  else location.reload();
  return false;
}

const isWatch = (element) => element.hasAttribute("data-watch");
const isMerged = (element) => element.closest("[data-watch], [data-merge]");
const parse = (xhr) => new DOMParser().parseFromString(xhr.responseText, "text/html");
