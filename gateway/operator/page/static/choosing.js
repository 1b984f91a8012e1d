// Choosing several waiting calls, in order to reject them. A row that arrives later is never chosen unasked.
const byId = (id) => document.getElementById(id);
const boxes = (rows) => [...document.querySelectorAll(`${rows} [form=many]`)];

function count() {
  if (!byId("many")) return;
  for (const box of boxes(".gone")) box.checked = false;
  const shown = boxes("li:not(.gone)");
  const chosen = shown.filter((box) => box.checked).length;
  byId("chosen").textContent = chosen;
  byId("many").hidden = !chosen;
  byId("choose-all").checked = chosen > 0 && chosen === shown.length;
}

document.addEventListener("change", ({ target }) => {
  if (target.id === "choose-all") for (const box of boxes("li:not(.gone)")) box.checked = target.checked;
  count();
});
document.addEventListener("merged", count);
