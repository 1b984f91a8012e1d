// An approval's card.
const byId = (id) => document.getElementById(id);

// The last clause of a long command matters as much as the first.
function allowOnceRead() {
  const approve = byId("approve");
  if (document.body.classList.contains("settling") || !approve?.disabled) return;
  const top = (element) => element.getBoundingClientRect().top;
  approve.disabled = top(byId("end-of-call")) > top(approve.form);
}

document.addEventListener("settled", allowOnceRead);
addEventListener("scroll", allowOnceRead, { passive: true });
addEventListener("resize", allowOnceRead);
