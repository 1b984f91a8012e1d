// Times, in the reader's own zone and the page's language.

const CLOCK = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
const DAY = { month: "short", day: "numeric" };
const STYLES = { clock: CLOCK, day: DAY, full: { ...DAY, ...CLOCK } };
STYLES.exact = { ...STYLES.full, second: "2-digit" };
STYLES.long = { ...STYLES.full, weekday: "short", year: "numeric", timeZoneName: "short" };
const UNITS = [["day", 86400], ["hour", 3600], ["minute", 60]];
const MORNING = 8;

export function localise(root) {
  const language = root.querySelector("main")?.lang ?? "en";
  const formats = Object.entries(STYLES).map(([name, style]) => [name, new Intl.DateTimeFormat(language, style)]);
  const absolute = Object.fromEntries(formats);
  const relative = new Intl.RelativeTimeFormat(language, { numeric: "auto" });
  // Only the browser knows when the operator's morning is.
  for (const option of root.querySelectorAll("[data-morning]")) option.value = nextMorning().toISOString();
  for (const element of root.querySelectorAll("time")) {
    const time = new Date(element.dateTime);
    if (Number.isNaN(time.valueOf())) continue;
    const text = absolute[element.dataset.style]?.format(time) ?? ago(time, relative);
    if (element.textContent !== text) element.textContent = text;
    element.title = absolute.full.format(time);
  }
}

function ago(time, format) {
  const seconds = (time - Date.now()) / 1000;
  const [unit, size] = UNITS.find(([, size]) => Math.abs(seconds) >= size) ?? ["second", Infinity];
  return format.format(Math.trunc(seconds / size), unit);
}

function nextMorning() {
  const morning = new Date();
  if (morning.getHours() >= MORNING) morning.setDate(morning.getDate() + 1);
  morning.setHours(MORNING, 0, 0, 0);
  return morning;
}
