export const STYLE = `
:root { color-scheme: light dark; --ink: #1b2430; --soft: #566172; --line: #d9dee6; --paper: #fff; --well: #f4f6f9;
  --pass: #17703a; --fail: #b42318; --warn: #8a5a00; }
@media screen and (prefers-color-scheme: dark) { :root { --ink: #e4e8ee; --soft: #a0aab8; --line: #37404d;
  --paper: #14181f; --well: #1e242e; --pass: #5fcf8a; --fail: #ff8a7f; --warn: #e8b64c; } }
* { box-sizing: border-box; }
body { margin: 0; background: var(--paper); color: var(--ink); font: 15px/1.5 system-ui, sans-serif; }
main { max-width: 66rem; margin: auto; padding: 1.5rem; overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 1.9rem; line-height: 1.2; color: var(--tone); }
h2 { margin: 1.8rem 0 .5rem; font-size: 1.15rem; break-after: avoid; }
h3 { margin: 0; font-size: 1rem; }
p, ul { margin: .35rem 0; }
ul { padding-left: 1.2rem; }
a { color: inherit; }
code, pre { font: 12.5px/1.45 ui-monospace, Menlo, Consolas, monospace; }
h3 code { font-size: .95rem; }
pre { margin: .3rem 0; padding: .5rem .7rem; background: var(--well); border-radius: 4px; white-space: pre-wrap; }
table { width: 100%; border-collapse: collapse; }
th, td { padding: .3rem .6rem .3rem 0; border-top: 1px solid var(--line); text-align: left; vertical-align: top; }
th, .soft, dt { color: var(--soft); font-weight: normal; }
th, .tight { white-space: nowrap; }
tr { break-inside: avoid; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 0 1rem; margin: .5rem 0; font-size: .9rem; }
dd { margin: 0; }
button { font: inherit; font-size: .85rem; padding: .15rem .7rem; border: 1px solid var(--line); border-radius: 4px;
  background: var(--paper); color: inherit; cursor: pointer; }
button[aria-pressed=true] { background: var(--ink); color: var(--paper); }
summary { cursor: pointer; }
nav { display: flex; flex-wrap: wrap; gap: .4rem; margin-top: 1rem; }
header, article { border-left: 5px solid var(--tone); padding: .6rem 1rem; }
header { background: var(--well); }
article { margin: .8rem 0; box-shadow: 0 0 0 1px var(--line); }
.pass, .conformant, .ticked { --tone: var(--pass); }
.fail, .non-conformant, .crossed { --tone: var(--fail); }
.warn, .inconclusive, .excused, .open { --tone: var(--warn); }
.skip { --tone: var(--soft); }
.badge { color: var(--tone); font-size: .8rem; font-weight: 700; white-space: nowrap; }
.command { display: flex; gap: .5rem; align-items: center; }
.command pre { flex: 1; }
.command button { flex: none; }
.frames td { font-size: .8rem; padding-block: .1rem; }
.track { width: 7rem; min-width: 7rem; }
.track i { display: block; width: 8px; height: 8px; margin-top: .4rem; border-radius: 50%; background: var(--soft); }
.bad { background: color-mix(in srgb, var(--fail) 13%, transparent); color: var(--fail); font-weight: 600; }
.bad i { background: var(--fail); }
.signature { margin-top: 2.5rem; white-space: pre-wrap; }
[hidden] { display: none !important; }
@media print { html { font-size: 10pt; } body { font-size: 9pt; print-color-adjust: exact; } main { max-width: none; padding: 0; }
  nav, button { display: none; } article { box-shadow: none; } .ticked, .crossed, .open { break-inside: avoid; } }
`;

export const SCRIPT = `
const all = (selector) => [...document.querySelectorAll(selector)];
for (const button of all("[data-filter]")) button.onclick = () => {
  const wanted = button.dataset.filter;
  for (const other of all("[data-filter]")) other.setAttribute("aria-pressed", other === button);
  for (const it of all("[data-status]")) it.hidden = wanted !== "all" && it.dataset.status !== wanted;
  for (const it of all("[data-results]")) it.hidden = !it.querySelector("[data-status]:not([hidden])");
};
for (const button of all(".command button")) button.onclick = async () => {
  const command = button.previousElementSibling;
  getSelection().selectAllChildren(command);
  await navigator.clipboard.writeText(command.textContent);
  button.textContent = "Copied";
};
onbeforeprint = () => { for (const details of all("details")) details.open = true; };
`;
