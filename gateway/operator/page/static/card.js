// An approval's card.
const byId = (id) => document.getElementById(id);

// A card that a decision opened has its button where the last one was, so an impatient tap must not reach it.
const NEXT_CARD_MS = 600;
let readyAt = 0;

// The last clause of a long command matters as much as the first.
function allowOnceRead() {
  const approve = byId("approve");
  if (document.body.classList.contains("settling") || performance.now() < readyAt || !approve?.disabled) return;
  const top = (element) => element.getBoundingClientRect().top;
  const isUnread = top(byId("end-of-call")) > top(approve.form);
  for (const button of document.querySelectorAll(".once-read")) button.disabled = isUnread;
}

document.addEventListener("settled", () => {
  const wait = byId("previous") ? NEXT_CARD_MS : 0;
  readyAt = performance.now() + wait - 1;
  setTimeout(allowOnceRead, wait);
});
addEventListener("scroll", allowOnceRead, { passive: true });
addEventListener("resize", allowOnceRead);
