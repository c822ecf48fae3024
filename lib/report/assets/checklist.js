// Keeps a person's ticks in this browser, under the run's id, so that they never show on another run.
const { run } = document.querySelector("main").dataset;
const duties = [...document.querySelectorAll("[data-duty]")];
const note = document.getElementById("kept");
const keyOf = (duty) => `vera-checklist ${run} ${duty.dataset.duty}`;

/** A browser may refuse storage to a local file. The ticks then last until the page closes. */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    note.textContent = "This browser will not keep the ticks: print the page before you close it.";
  }
}

function today() {
  const now = new Date();
  return new Date(now - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

/** A tick counts only with a name and a date. */
function showState(duty) {
  const { ticked, name, date } = duty.elements;
  const isSigned = name.value.trim() !== "" && date.value !== "";
  const state = isSigned ? `Confirmed by ${name.value.trim()} on ${date.value}` : "Needs a name and a date";
  duty.classList.toggle("confirmed", ticked.checked && isSigned);
  duty.querySelector("output").value = ticked.checked ? state : "";
  const count = document.querySelectorAll(".confirmed").length;
  document.getElementById("confirmed").textContent = `${count} of ${duties.length} confirmed`;
}

function load(duty) {
  const { ticked, name, date } = duty.elements;
  const kept = withStorage((storage) => JSON.parse(storage.getItem(keyOf(duty)))) ?? {};
  ticked.checked = kept.ticked ?? false;
  name.value = kept.name ?? "";
  date.value = kept.date ?? "";
  showState(duty);
}

function save(duty, changed) {
  const { ticked, name, date } = duty.elements;
  if (changed === ticked && ticked.checked) date.value ||= today();
  const kept = { ticked: ticked.checked, name: name.value, date: date.value };
  withStorage((storage) => storage.setItem(keyOf(duty), JSON.stringify(kept)));
  showState(duty);
}

note.textContent =
  "Ticks stay in this browser, for this run only. To send them on, print the page or save it as a PDF.";
for (const duty of duties) {
  load(duty);
  duty.addEventListener("input", ({ target }) => save(duty, target));
}
// The same checklist, open in another tab.
addEventListener("storage", () => duties.forEach(load));
