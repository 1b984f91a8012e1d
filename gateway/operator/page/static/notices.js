// What became of the operator's presses. A notice outlasts a change of view and a reload of its tab.
//
// A press is `sending`, and then `confirmed`, `refused` or `unconfirmed`. The last means that nobody knows.
// A failure stays until the same press succeeds, its view shows that the matter is settled, or it is dismissed.
import { localise } from "./times.js";

const STORE = "anchorgate-notices";
const byId = (id) => document.getElementById(id);
let here; // It is the address of the view on screen. After a Back that failed, the address bar has another.

// A reload has cut off whatever was being sent.
let all = JSON.parse(sessionStorage.getItem(STORE) ?? "[]").map((notice) => ({
  ...notice,
  state: notice.state === "sending" ? "unconfirmed" : notice.state,
}));

export const notices = {
  text: (name) => byId("notice").content.querySelector(`[data-text=${name}]`).textContent,

  /** `press` has a `key` that a repeat of it would have too, a `label`, and the `view` that it was made on. */
  sending(press) {
    const notice = { ...press, state: "sending", at: new Date().toISOString() };
    update((other) => other.key !== notice.key && other.state !== "confirmed", notice);
    return notice;
  },

  /** Most views show a success themselves. The kill switch's notice stays as a receipt, true as of `epoch`. */
  confirmed(notice, epoch) {
    Object.assign(notice, { state: "confirmed", cause: "", epoch });
    update((other) => (other === notice ? notice.curl : !notice.matter || other.matter !== notice.matter));
  },

  /** `status` is that of the gateway's own answer, if there was one. */
  failed(notice, cause, status) {
    if (notice.state === "confirmed") return; // The view has shown that it took effect.
    Object.assign(notice, { state: status < 500 ? "refused" : "unconfirmed", cause, isExplained: Boolean(status) });
    update(() => true);
  },

  /** The gateway has answered, and the order is not in force. */
  lost(notice) {
    Object.assign(notice, { state: "unconfirmed", cause: notices.text("lost"), isExplained: true });
    update(() => true);
  },

  unopened(view, cause) {
    const curl = view === "/kill" ? curlLine("/v1/kill", { stage: 3 }) : undefined;
    update((other) => other.state !== "unopened", { state: "unopened", label: view, view, cause, curl });
  },

  remove: (notice) => update((other) => other !== notice),
  list: () => [...all],
};

export function curlLine(path, body) {
  const quoted = `'${JSON.stringify(body).replaceAll("'", "'\\''")}'`;
  return `curl ${location.origin}${path} -H "Authorization: Bearer $ANCHORGATE_TOKEN" -d ${quoted}`;
}

/** Describe the press of a button, or of a form that was sent without one. */
export function pressOf(button) {
  const sender = senderOf(button);
  const subject = button.closest("[data-subject]")?.dataset.subject ?? document.querySelector("h1")?.textContent;
  const action = button === sender && sender.matches("form") ? "" : button.innerText.split("\n")[0];
  const agent = sender.querySelector("select[name=agent]")?.selectedOptions[0].text;
  const chosen = [...(sender.elements ?? [])].filter((field) => field.matches("select, :checked, [list]")).map(({ value }) => value);
  return {
    control: nameOf(button),
    key: `${nameOf(button)} ${chosen}`,
    // The buttons of a form that decides are alternatives, so the success of one settles the others.
    matter: sender.matches("[data-merge]") ? undefined : `${sender.id} ${pathOf(sender)} ${chosen}`,
    label: [action, agent ?? subject?.slice(0, 200)].filter(Boolean).join(" · "),
    view: here,
  };
}

const senderOf = (button) => button.closest("[hx-post], form") ?? button.form ?? button;
const pathOf = (sender) => sender.getAttribute("hx-post") ?? sender.getAttribute("action");

function nameOf(button) {
  const sender = senderOf(button);
  return `${sender.id} ${button.getAttribute("formaction") ?? pathOf(sender)} ${button.getAttribute("value")}`;
}

/** A decision is settled once its view no longer offers it. A list that has more pages cannot tell. */
function dropSettled() {
  if (!document.querySelector(".tabs") || byId("problem")) return update(() => true);
  const controls = (selector) => [...document.querySelectorAll(selector)].map(nameOf);
  const [offered, gone] = [controls(":is(button, form):not(.gone *)"), controls(".gone :is(button, form)")];
  // A query chooses the rows of a list, but it changes nothing that an item's own view offers.
  const essence = (view) => (document.querySelector("[data-list]") ? view : view.split("?")[0]);
  const isSettled = ({ control, view }) =>
    control && essence(view) === essence(here) && !offered.includes(control) && (gone.includes(control) || !document.querySelector(".older"));
  update((notice) => notice.state !== "unconfirmed" || !isSettled(notice));
}

function update(isKept, added) {
  all = [added, ...all.filter(isKept)].filter(Boolean);
  draw();
  const lasting = all.filter(({ state }) => state !== "confirmed" && state !== "unopened");
  try {
    sessionStorage.setItem(STORE, JSON.stringify(lasting));
  } catch {
    // A browser whose storage is full must still send the press.
  }
}

function draw() {
  const list = byId("notices");
  const drawn = JSON.stringify(all);
  if (list.drawn === drawn) return; // Drawing again would drop the focus and a selection of the curl line.
  list.drawn = drawn;
  list.replaceChildren(...all.map(itemOf));
  htmx.process(list);
  localise(document);
}

function itemOf(notice, place) {
  const item = byId("notice").content.querySelector("li").cloneNode(true);
  const part = (name) => item.querySelector(`[data-part=${name}]`);
  const hasFailed = notice.state !== "sending" && notice.state !== "confirmed";
  const isResume = notice.order?.stage === 0;
  item.dataset.state = notice.state;
  // The kill screen's heading repeats these. A resume that failed must not speak for a later kill.
  item.toggleAttribute("data-headline", Boolean(notice.order) && (!isResume || place === 0));
  part("state").textContent = notices.text(notice.state);
  part("label").textContent = notice.label;
  part("cause").textContent = notice.cause ?? "";
  part("time").dateTime = notice.at ?? "";
  part("doubt").hidden = notice.state !== "unconfirmed" || notice.isExplained;
  part("curl").hidden = !(hasFailed && notice.curl) || (isResume && notice.state === "refused");
  part("curl").querySelector("code").textContent = notice.curl ?? "";
  part("actions").hidden = !hasFailed;
  part("open").hidden = notice.view === here && notice.state !== "unopened";
  part("open").href = notice.view;
  part("dismiss").addEventListener("click", () => notices.remove(notice));
  return item;
}

document.addEventListener("merged", dropSettled);
document.addEventListener("view", () => {
  here = location.pathname + location.search;
  all = all.filter(({ state }) => state !== "confirmed" && state !== "unopened");
  dropSettled();
});
draw();
