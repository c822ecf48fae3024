// Search, filters, copying and printing. The page can be read without this script.
const all = (selector) => [...document.querySelectorAll(selector)];
const search = document.querySelector("search input");

/** Request, thread and message ids, whose digits would match a search for any status. */
const ID = /[\da-f]{8}[\da-f-]*/g;

/** A row's words, and apart from them its ids. Commands are not searched. */
function searched(row) {
  const copy = row.cloneNode(true);
  for (const part of copy.querySelectorAll(".command")) part.remove();
  for (const part of copy.querySelectorAll("*")) part.after(" ");
  const text = copy.textContent.toLowerCase();
  return { row, text: text.replace(ID, " "), ids: text.match(ID)?.join(" ") ?? "" };
}

const rows = all(".row, [data-searched]").map(searched);
const tables = all("#coverage details").map((table) => ({
  table,
  lines: [...table.querySelectorAll("tr:has(td)")].map(searched),
}));
const links = all("a[href^='#']");
let kind = "all";

function applyFilters() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const isNarrowed = kind !== "all" || words.length > 0;
  const hasWords = ({ text, ids }) =>
    words.every(
      (word) =>
        word.split(ID).every((part) => text.includes(part)) &&
        (word.match(ID) ?? []).every((id) => ids.includes(id)),
    );
  for (const { row, ...content } of rows) {
    const fits = (kind === "all" || row.dataset.kind?.split(" ").includes(kind)) && hasWords(content);
    if (words.length > 0 && fits && row.matches("[data-searched]")) row.open = true;
    row.classList.toggle("filtered", !fits);
  }
  // A search narrows a coverage table that has a match, and leaves any other whole.
  for (const { table, lines } of tables) {
    const found = lines.filter(hasWords);
    if (words.length > 0 && found.length > 0) table.open = true;
    for (const line of lines)
      line.row.classList.toggle("filtered", found.length > 0 && !found.includes(line));
  }
  document.getElementById("coverage")?.classList.toggle("filtered", kind !== "all");
  for (const group of all("[data-group]:not(#coverage)")) {
    const hasMatch = group.querySelector(":is(.row, [data-searched]):not(.filtered)") !== null;
    group.classList.toggle("filtered", isNarrowed && !hasMatch);
    if (isNarrowed && hasMatch && group.matches("details")) group.open = true;
  }
  for (const button of all("[data-filter]"))
    button.setAttribute("aria-pressed", button.dataset.filter === kind);
  const count = `Showing ${all(".check:not(.filtered)").length} of ${all(".check").length} checks.`;
  document.getElementById("matches").textContent = isNarrowed ? count : "";
}

/** Shows what a link points to, whatever is filtered out or closed. */
function reveal(hash) {
  const target = document.getElementById(decodeURIComponent(hash.slice(1)));
  if (!target) return;
  if (target.closest(".filtered")) {
    kind = "all";
    search.value = "";
    applyFilters();
  }
  unfold(target);
  target.scrollIntoView();
  target.querySelector(":scope > summary")?.focus({ preventScroll: true });
}

function unfold(element) {
  for (let it = element.closest("details"); it; it = it.parentElement.closest("details")) it.open = true;
}

/** Keeps the reader's place in the history's entry that a link is about to leave. */
function leaveBy(link) {
  const { top } = link.getBoundingClientRect();
  history.replaceState({ link: links.indexOf(link), top, scrollY, kind, words: search.value }, "");
}

/** Goes back to the place that was kept, or else to what the address names. */
function arrive() {
  const place = history.state;
  const link = links[place?.link];
  if (!link) return reveal(location.hash);
  [kind, search.value] = [place.kind, place.words];
  applyFilters();
  unfold(link);
  // The toolbar's links move with the window, so only the offset tells where they were.
  scrollTo(0, place.scrollY);
  scrollBy(0, link.getBoundingClientRect().top - place.top);
  link.focus({ preventScroll: true });
}

const peeks = new WeakMap();

/** Opens or closes an exchange under the link to it, so that the reader keeps their place. */
function peek(link) {
  if (!peeks.has(link)) {
    const copy = document.querySelector(`${link.hash} > .body`).cloneNode(true);
    copy.className = "peek";
    peeks.set(link, copy);
  }
  const copy = peeks.get(link);
  if (copy.isConnected) copy.remove();
  else link.closest("li, dd").append(copy);
  link.setAttribute("aria-expanded", copy.isConnected);
}

async function copy(button) {
  const command = button.nextElementSibling;
  let copied = true;
  try {
    await navigator.clipboard.writeText(command.textContent);
  } catch {
    // A page served over plain HTTP, as CI artifacts often are, has no clipboard API.
    getSelection().selectAllChildren(command);
    copied = document.execCommand("copy");
  }
  button.textContent = copied ? "Copied" : "Selected: press Ctrl+C or ⌘C";
  setTimeout(() => button.replaceChildren("Copy"), 4000);
}

document.addEventListener("click", (event) => {
  const control = event.target.closest("button, a[href^='#']");
  if (!control) return;
  if (control.dataset.filter) {
    kind = control.dataset.filter;
    applyFilters();
  } else if (control.matches("button")) copy(control);
  else if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  else if (control.matches("[data-peek]")) {
    event.preventDefault();
    peek(control);
  } else if (control.hash === location.hash) reveal(control.hash);
  else leaveBy(control);
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === search) return;
  event.preventDefault();
  search.focus();
});

let openedForPrint = [];
addEventListener("beforeprint", () => {
  openedForPrint = all("details:not([open])");
  for (const details of openedForPrint) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of openedForPrint) details.open = false;
});

search.addEventListener("input", applyFilters);
addEventListener("hashchange", arrive);
for (const link of all("[data-peek]")) link.setAttribute("aria-expanded", false);
document.body.classList.add("scripted");
arrive();
