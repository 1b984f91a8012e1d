// The kill screen. Every press goes out at once, for the agent that is on screen, and gets a receipt.
import { sendAtOnce } from "./network.js";
import { curlLine, notices } from "./notices.js";

const ALL = "*";
const ISOLATE = 2;
const byId = (id) => document.getElementById(id);

document.addEventListener("click", ({ target }) => {
  const button = target.closest("#stages button");
  if (!button) return;
  const agent = byId("target").value || undefined;
  const whom = byId("target").selectedOptions[0].text;
  const stage = Number(button.value);
  const epoch = Number(byId("status").dataset.version);
  if (!stage && !confirm(agent ? button.dataset.askOne.replace("{agent}", agent) : button.dataset.askAll)) return;
  // A resume names the last order that the operator saw, so it cannot undo a kill that overtakes it.
  const [path, order] = stage ? ["/kill", { stage, agent }] : ["/resume", { agent, epoch }];
  sendAtOnce(path, JSON.parse(JSON.stringify(order)), {
    key: `${path} ${stage} ${agent}`,
    label: `${button.querySelector("strong").textContent} · ${whom}`,
    view: "/kill",
    curl: curlLine(`/v1${path}`, order),
    order: { stage, agent, epoch },
  });
});

// An agent that is new joins the end of the list, so the choice that was made stays as it is.
document.addEventListener("merged", () => {
  const listed = [...(byId("target")?.options ?? [])].map(({ value }) => value);
  for (const { dataset } of document.querySelectorAll("#status [data-agent]")) {
    if (!listed.includes(dataset.agent)) byId("target").add(new Option(dataset.agent));
  }
});

// What a tab showed before it slept may be hours old, so the stylesheet hides it until the gateway has spoken.
document.addEventListener("visibilitychange", () => byId("status")?.toggleAttribute("data-stale", true));
document.addEventListener("merged", ({ detail: answer }) => {
  if (answer.getElementById("status")) byId("status")?.removeAttribute("data-stale");
});

// A successful answer proves nothing by itself, because a proxy's redirect turns a press into a question.
document.addEventListener("succeeded", ({ detail: { notice, answer } }) => {
  if (!notice?.order) return;
  const [answered, shown] = [orderIn(answer), orderIn(document)];
  if (!answered || !holds(notice.order, answered)) notices.lost(notice);
  else if (shown?.epoch > answered.epoch) review(notice, shown);
});

// Every view's header has the order in force, so receipts are kept true on every view.
function reviewReceipts() {
  const inForce = orderIn(document);
  for (const receipt of notices.list()) if (inForce && receipt.order) review(receipt, inForce);
}

function review(receipt, inForce) {
  const { order, state, epoch } = receipt;
  if (holds(order, inForce)) {
    // Its answer was lost, or the operator gave the same order another way.
    if (state === "unconfirmed" || state === "refused") notices.confirmed(receipt, inForce.epoch);
  } else if (state === "confirmed") {
    // Only a resume ends a kill. Without one, the gateway has lost it, as by a restart before it was saved.
    if (order.stage && latest(inForce.resumes, order.agent) <= epoch) notices.lost(receipt);
    else notices.remove(receipt);
  }
}

/** Whether the gateway has since taken such an order, and nothing has undone it. */
function holds({ stage, agent, epoch }, inForce) {
  const [killed, resumed] = [latest(inForce.kills, agent), latest(inForce.resumes, agent)];
  const reached = Math.max(inForce.stage, of(inForce.agents, agent));
  if (stage) return killed > Math.max(epoch, resumed) && reached >= stage;
  const highest = agent ? reached : Math.max(reached, ...Object.values(inForce.agents));
  return resumed > epoch && highest < ISOLATE;
}

const orderIn = (view) => JSON.parse(view.querySelector("[data-order]")?.dataset.order ?? "null");
const of = (values, whom = ALL) => (Object.hasOwn(values, whom) ? values[whom] : 0);
const latest = (epochs, agent) => Math.max(of(epochs, ALL), of(epochs, agent));

for (const event of ["view", "merged"]) document.addEventListener(event, reviewReceipts);
