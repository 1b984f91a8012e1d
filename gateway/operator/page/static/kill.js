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

// Every view's header has the order in force, so receipts are kept true on every view.
function reviewReceipts() {
  const shown = document.querySelector("[data-order]");
  if (!shown) return;
  const inForce = JSON.parse(shown.dataset.order);
  for (const receipt of notices.list().filter(({ order }) => order)) {
    if (receipt.state === "confirmed") {
      if (inForce.epoch >= receipt.epoch && !holds(receipt.order, inForce)) notices.remove(receipt);
    } else if (holds(receipt.order, inForce) && receipt.state !== "sending") {
      // Its answer was lost, or the operator gave the same order another way.
      notices.confirmed(receipt, inForce.epoch);
    }
  }
}

/** Whether the gateway has since taken such an order, and nothing has undone it. */
function holds({ stage, agent, epoch }, inForce) {
  const of = (values, whom) => (Object.hasOwn(values, whom) ? values[whom] : 0);
  const latest = (epochs) => Math.max(of(epochs, ALL), of(epochs, agent ?? ALL));
  const reached = Math.max(inForce.stage, of(inForce.agents, agent ?? ALL));
  if (stage) return latest(inForce.kills) > Math.max(epoch, latest(inForce.resumes)) && reached >= stage;
  const highest = agent ? reached : Math.max(reached, ...Object.values(inForce.agents));
  return latest(inForce.resumes) > epoch && highest < ISOLATE;
}

for (const event of ["view", "merged", "answered"]) document.addEventListener(event, reviewReceipts);
