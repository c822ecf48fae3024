// Takes a person's confirmations, and saves them with the checklist as a signed copy: this page, with its data updated.
const byId = (id) => document.getElementById(id);
const dataIn = (page) => JSON.parse(page.getElementById("checklist").textContent);
const checklist = dataIn(document);
const duties = [...document.querySelectorAll(".duty")];
const itemOf = (duty) => checklist.items.find(({ id }) => id === duty.dataset.id);
const storageKey = (duty) => `vera-checklist ${checklist.runId} ${duty.dataset.id}`;
/** A signed copy shows what its file holds, on any machine, so it never uses the browser's storage. */
const isSignedCopy = checklist.savedAt !== undefined;

/** A browser may refuse storage to a local file. The confirmations then last until the page closes. */
function withStorage(use) {
  try {
    return isSignedCopy ? undefined : use(localStorage);
  } catch {
    byId("kept").textContent =
      "This browser will not keep the ticks. Save a signed copy before you close it.";
  }
}

function localDay(daysAhead = 0) {
  const time = new Date(Date.now() + daysAhead * 86_400_000);
  return new Date(time - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

/** Why a tick does not count, if it does not. */
function problemOf({ elements: { name, date } }) {
  if (date.validity.rangeOverflow) return "That date is in the future";
  if (date.validity.badInput || date.validity.rangeUnderflow) return "That is not a valid date";
  return name.value.trim() === "" || date.value === "" ? "Needs a name and a date" : undefined;
}

/** Brings the data, the count and the header into line with the fields. */
function update() {
  for (const duty of duties) {
    const { ticked, name, date } = duty.elements;
    const [item, problem] = [itemOf(duty), problemOf(duty)];
    item.confirmed = ticked.checked && !problem ? { name: name.value.trim(), date: date.value } : undefined;
    item.status = item.confirmed ? "ticked" : "open";
    duty.classList.toggle("confirmed", item.status === "ticked");
    const words = problem ?? `Confirmed by ${name.value.trim()} on ${date.value}`;
    duty.querySelector("output").textContent = ticked.checked ? words : "";
    for (const line of document.querySelectorAll("[data-duty]"))
      if (line.dataset.duty === item.id) line.hidden = item.status === "ticked";
    // Only attributes are saved with the page, and they show the confirmation where scripts do not run.
    ticked.defaultChecked = ticked.checked;
    name.defaultValue = name.value;
    if (!date.validity.badInput) date.defaultValue = date.value;
  }
  const count = duties.filter((duty) => itemOf(duty).confirmed).length;
  byId("confirmed").textContent = `${count} of ${duties.length} confirmed`;
  const hasLapsed = Date.now() >= Date.parse(document.querySelector("main").dataset.lapsesAt);
  const state = hasLapsed ? "lapsed" : count === duties.length ? "confirmed" : "unconfirmed";
  for (const header of document.querySelectorAll("header")) header.hidden = header.dataset.when !== state;
  const { status, title } = document.querySelector("header:not([hidden])").dataset;
  [checklist.status, document.title] = [status, title];
  writeData(document, checklist);
}

function writeData(page, data) {
  page.getElementById("checklist").textContent = JSON.stringify(data).replaceAll("<", "\\u003c");
}

function fill(duty, { ticked, name, date, changedAt }) {
  const fields = duty.elements;
  itemOf(duty).changedAt = changedAt;
  [fields.ticked.checked, fields.name.value, fields.date.value] = [ticked, name, date];
}

function remember(duty) {
  const { ticked, name, date } = duty.elements;
  const fields = {
    ticked: ticked.checked,
    name: name.value,
    date: date.value,
    changedAt: itemOf(duty).changedAt,
  };
  withStorage((storage) => storage.setItem(storageKey(duty), JSON.stringify(fields)));
}

function recall() {
  for (const duty of duties) {
    const kept = withStorage((storage) => JSON.parse(storage.getItem(storageKey(duty))));
    if (kept) fill(duty, kept);
  }
  update();
}

function saveSignedCopy() {
  const unfinished = duties.find((duty) => duty.elements.ticked.checked && problemOf(duty));
  if (unfinished) return `Not saved. Correct the name or the date under "${itemOf(unfinished).title}".`;
  const copy = document.cloneNode(true);
  writeData(copy, { ...checklist, savedAt: new Date().toISOString() });
  copy.getElementById("outcome").textContent = "";
  copy.getElementById("copies").hidden = true;
  copy.getElementById("kept").textContent =
    `This signed copy was saved on ${localDay()}. To keep a change, save another copy.`;
  // The copy travels without report.html.
  for (const link of copy.querySelectorAll(".to-report")) link.remove();
  const file = new Blob([`<!doctype html>\n${copy.documentElement.outerHTML}\n`], { type: "text/html" });
  const partner = checklist.partner?.match(/[\p{L}\p{N}]+/gu) ?? [];
  const download = `${["signed-checklist", ...partner].join("-")}.html`;
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download }).click();
  return `Saved as ${download}, among your downloads.`;
}

/** Why a copy's confirmations are not this checklist's, if they are not. */
function whyForeign({ version, rehearsal, partner, runId, target, keyFingerprint }) {
  if (version > checklist.version) return "That copy is from a newer version of the suite.";
  if (rehearsal && !checklist.rehearsal) return "That copy is of a rehearsal, and this checklist is real.";
  const hasSameKey =
    keyFingerprint && keyFingerprint === checklist.keyFingerprint && target === checklist.target;
  const isSame =
    partner && checklist.partner ? partner === checklist.partner : hasSameKey || runId === checklist.runId;
  const named = (name) => name ?? "an unnamed partner";
  if (!isSame)
    return `That copy is for ${named(partner)}, and this checklist is for ${named(checklist.partner)}${partner && checklist.partner ? "" : ", with another key or target"}.`;
}

/** Takes over what people did about the same statements, unless this page has a later change. Test results stay. */
function loadSignedCopy(text) {
  const copy = dataIn(new DOMParser().parseFromString(text, "text/html"));
  const why = whyForeign(copy);
  if (why) return `Not loaded. ${why}`;
  const [loaded, withdrawn, kept] = [[], [], []];
  for (const duty of duties) {
    const own = itemOf(duty);
    const theirs = copy.items.find(({ id, title }) => id === own.id && title === own.title) ?? {};
    // A copy from 0.2.0 has no time for each item.
    const { confirmed, changedAt = confirmed && copy.savedAt } = theirs;
    if (!changedAt) continue;
    if (own.changedAt > changedAt) {
      if (JSON.stringify(own.confirmed) !== JSON.stringify(confirmed)) kept.push(`"${own.title}"`);
      continue;
    }
    if (own.confirmed && !confirmed) withdrawn.push(`"${own.title}"`);
    fill(duty, { name: "", date: "", ...confirmed, ticked: Boolean(confirmed), changedAt });
    remember(duty);
    if (confirmed && !problemOf(duty)) loaded.push(duty);
  }
  update();
  return [
    `Loaded ${loaded.length} of the ${duties.length} confirmations that this checklist needs.`,
    withdrawn.length > 0 ? `That copy withdraws ${withdrawn.join(", ")}.` : [],
    kept.length > 0 ? `This page has newer changes, which were kept, to ${kept.join(", ")}.` : [],
  ]
    .flat()
    .join(" ");
}

if (!isSignedCopy)
  byId("kept").textContent =
    "Ticks stay in this browser, for this run only. A signed copy keeps them: send it to Vera, or load it into a later checklist.";
for (const duty of duties) {
  const { ticked, date } = duty.elements;
  // Tomorrow is allowed, because it is already tomorrow in some time zones. A saved copy keeps a later limit that it has.
  [date.min, date.max] = ["2020-01-01", [localDay(1), date.max].sort()[1]];
  duty.addEventListener("input", ({ target }) => {
    if (target === ticked && ticked.checked) date.value ||= localDay();
    // Typing in an item that is not ticked, and never was, withdraws nothing.
    if (target === ticked || ticked.checked) itemOf(duty).changedAt = new Date().toISOString();
    remember(duty);
    update();
  });
}
const chooser = document.querySelector("input[type=file]");
byId("copies").hidden = false;
byId("save").addEventListener("click", () => {
  byId("outcome").textContent = saveSignedCopy();
});
byId("load").addEventListener("click", () => chooser.click());
chooser.addEventListener("change", async () => {
  const [file] = chooser.files;
  byId("outcome").textContent = await file
    .text()
    .then(loadSignedCopy)
    .catch(() => `Not loaded. ${file.name} is not a signed copy of a checklist.`);
  chooser.value = "";
});
// The same checklist may be open in another tab.
addEventListener("storage", recall);
recall();
