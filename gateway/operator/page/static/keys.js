// Keys for a desktop. A control names its own in `aria-keyshortcuts`, and J and K move through a list.
//
// A key does only what a click on that control would do now. Those that decide need a second key, so that
// words typed beside a field decide nothing, and a key that is held down counts once.

document.addEventListener("keydown", (event) => {
  if (event.isComposing || event.altKey || document.body.classList.contains("settling")) return;
  const control = event.ctrlKey || event.metaKey;
  const isTyping = event.target.matches("textarea, select, input:not([type=checkbox])");
  if (isTyping && event.key === "Escape") return event.target.blur();
  if (isTyping && !control) return;
  const key = event.key.length === 1 ? event.key.toUpperCase() : event.key;
  const shift = event.shiftKey && key !== "/"; // Some keyboards need Shift for a slash.
  const name = [control && "Control", shift && "Shift", key].filter(Boolean).join("+");
  const named = [...document.querySelectorAll("[aria-keyshortcuts]")].find(
    (each) => each.getAttribute("aria-keyshortcuts") === name && each.checkVisibility(),
  );
  if (named || ["J", "K", "X"].includes(name)) event.preventDefault();
  if (named?.matches("input, textarea")) named.focus();
  else if (named && !event.repeat) named.click();
  else if (name === "J" || name === "K") move(name === "J" ? 1 : -1);
  else if (name === "X") event.target.closest("li")?.querySelector("[type=checkbox]")?.click();
});

function move(step) {
  const rows = [...document.querySelectorAll("[data-list] > li:not(.gone) > a")];
  const at = rows.findIndex((row) => row.parentElement.contains(document.activeElement));
  rows[at < 0 ? 0 : at + step]?.focus();
}
