// Bringing a view up to date without moving what the operator is about to press.
//
// - A `data-live` region is replaced. Templates put none above a button, unless its size is fixed.
// - A `data-list` only grows at its end. Its rows change in place. One that has left fades, and keeps its place.
// - Whatever else is new waits behind a button.
// - Answers can overtake each other. One that was asked for before a region last changed leaves that region
//   alone, unless a higher `data-version` proves it newer.
import { localise } from "./times.js";

const CONTROLS = "a, button, input, select, textarea, summary, details";
const served = new Map(); // It has each region and row as the server last sent it, by id.
const changedAt = new WeakMap();
const byId = (id) => document.getElementById(id);

/** Note a whole view as it was sent, before any script has changed it. */
export function remember(view) {
  served.clear();
  for (const region of regionsOf(view)) served.set(region.id, region.innerHTML);
  for (const row of view.querySelectorAll("[data-list] > *")) served.set(row.id, row.outerHTML);
}

export function merge(fresh, askedAt) {
  const parts = [
    ...regionsOf(fresh).map((region) => [region, replace]),
    ...[...fresh.querySelectorAll("[data-list]")].map((list) => [list, extend]),
  ].filter(([part]) => byId(part.id));
  for (const [part, apply] of parts) {
    const shown = byId(part.id);
    if (isNewer(part, shown, askedAt) && apply(part, shown, fresh)) changedAt.set(shown, performance.now());
  }
  for (const { id, dataset } of fresh.querySelectorAll("[data-news]")) {
    if (byId(id).dataset.news !== dataset.news) announce();
  }
  localise(document);
}

// A whole view has only placeholders for what is preserved from one view to the next.
const regionsOf = (view) => [...view.querySelectorAll("[data-live]:not([hx-preserve], [data-list] *)")];

function isNewer(part, shown, askedAt) {
  return askedAt > (changedAt.get(shown) ?? 0) || Number(part.dataset.version) > Number(shown.dataset.version);
}

function replace(region, shown) {
  if (served.get(region.id) === region.innerHTML && shown.dataset.version === region.dataset.version) return false;
  served.set(region.id, region.innerHTML);
  if (region.dataset.version) shown.dataset.version = region.dataset.version;
  shown.replaceChildren(...region.cloneNode(true).childNodes);
  htmx.process(shown);
  return true;
}

function extend(list, shown, fresh) {
  // Rows older than the fresh page's last may only have been pushed on to the next page.
  const horizon = fresh.querySelector(".older") ? (list.lastElementChild?.dataset.at ?? "") : "";
  const left = [...shown.children].filter((row) => !fresh.getElementById(row.id) && served.has(row.id));
  const gone = left.filter((row) => row.dataset.at >= horizon);
  const changed = [...list.children].filter((row) => byId(row.id) && served.get(row.id) !== row.outerHTML);
  let added = [...list.children].filter((row) => !byId(row.id)).reverse();
  if (added.length && (horizon || document.querySelector(".older"))) {
    announce();
    added = [];
  }
  gone.forEach(fade);
  for (const row of changed) renew(byId(row.id), copyOf(row));
  for (const row of added.map(copyOf)) {
    row.classList.add("new");
    htmx.process(shown.appendChild(row));
  }
  return gone.length + changed.length + added.length > 0;
}

function copyOf(row) {
  served.set(row.id, row.outerHTML);
  return row.cloneNode(true);
}

/** Put `row` in the place of `shown`, with what the operator has ticked, opened or focused in it. */
function renew(shown, row) {
  const [before, after] = [shown, row].map((each) => [...each.querySelectorAll(CONTROLS)]);
  const focused = document.activeElement;
  row.classList.toggle("new", shown.classList.contains("new"));
  shown.replaceWith(row);
  htmx.process(row);
  for (const old of before) {
    const isSame = (each) => ["tagName", "name", "value", "href"].every((trait) => each[trait] === old[trait]);
    const same = after.filter(isSame)[before.filter(isSame).indexOf(old)];
    if (!same) continue;
    for (const trait of ["checked", "open"]) if (trait in old) same[trait] = old[trait];
    if (old === focused) same.focus({ preventScroll: true });
  }
}

export function fade(row) {
  served.delete(row.id); // If it comes back, it is drawn afresh.
  row.classList.add("gone");
  for (const control of row.querySelectorAll("button, input")) control.disabled = true;
}

function announce() {
  document.querySelector(".news").hidden = false;
}
