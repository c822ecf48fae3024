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
    // Only attributes are saved with the page, and they show the confirmation where scripts do not run.
    ticked.defaultChecked = ticked.checked;
    name.defaultValue = name.value;
    if (!date.validity.badInput) date.defaultValue = date.value;
  }
  const count = duties.filter((duty) => itemOf(duty).confirmed).length;
  byId("confirmed").textContent = `${count} of ${duties.length} confirmed`;
  for (const header of document.querySelectorAll("header"))
    header.hidden = header.dataset.allConfirmed !== String(count === duties.length);
  const { status, title } = document.querySelector("header:not([hidden])").dataset;
  [checklist.status, document.title] = [status, title];
  writeData(document, checklist);
}

function writeData(page, data) {
  page.getElementById("checklist").textContent = JSON.stringify(data).replaceAll("<", "\\u003c");
}

function fill(duty, { ticked, name, date }) {
  const fields = duty.elements;
  [fields.ticked.checked, fields.name.value, fields.date.value] = [ticked, name, date];
}

function remember(duty) {
  const { ticked, name, date } = duty.elements;
  const fields = { ticked: ticked.checked, name: name.value, date: date.value };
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

/** Takes over the confirmations of the same statements. What was tested always comes from this run. */
function loadSignedCopy(text) {
  const { version, partner, items } = dataIn(new DOMParser().parseFromString(text, "text/html"));
  if (version > checklist.version) return "Not loaded. That copy is from a newer version of the suite.";
  if (partner && checklist.partner && partner !== checklist.partner)
    return `Not loaded. That copy is for ${partner}, and this checklist is for ${checklist.partner}.`;
  const loaded = duties.filter((duty) => {
    const { id, title } = itemOf(duty);
    const confirmed = items.find((item) => item.id === id && item.title === title)?.confirmed;
    if (!confirmed) return false;
    fill(duty, { ...confirmed, ticked: true });
    remember(duty);
    return !problemOf(duty);
  });
  update();
  return `Loaded ${loaded.length} of the ${duties.length} confirmations that this checklist needs.`;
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
