// Conveniences only: every page also works without this script.
// All state is in the page and all listeners are on the document, so a copied row just works.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const target = event.target.closest?.(selector);
    if (target) handle(target, event);
  });
}

const ask = (path, query, options) => fetch(`${document.body.dataset.suggest}${path}?${query}`, options).then((reply) => reply.json());
const wasPicked = (event) => !event.inputType || event.inputType === "insertReplacementText";

// Suggestions from the server, as the person types.

function addSuggestions(input) {
  const list = element("datalist", { id: `${input.id || input.name}-suggestions` });
  input.setAttribute("list", list.id);
  input.after(list);
  if (input.closest(".field")) list.after(element("span", { className: "help", role: "status" }));
}

async function suggest(input) {
  const typed = input.value;
  const query = new URLSearchParams({ source: input.dataset.source, q: typed });
  // A rule's arguments come from the schemas of the tools that it names.
  const tools = input.dataset.source === "arguments" && input.closest(".row").querySelector(".is-tools textarea");
  if (tools) query.set("tools", tools.value);
  const found = await ask("", query).catch(() => ({ names: [], note: "Suggestions are unavailable." }));
  if (typed !== input.value || !input.list) return;
  // A browser hides an option unless its value or label holds what was typed, and a correction's value does not.
  const label = (name) => (name.toLowerCase().includes(typed.trim().toLowerCase()) ? {} : { label: `${name}, not ${typed}?` });
  input.list.replaceChildren(...found.names.map((value) => element("option", { value, ...label(value) })));
  const note = input.list.nextElementSibling;
  if (note?.role === "status") note.textContent = found.note;
}

on("input", "input[data-source]", suggest);
on("focusin", "input[data-source]", suggest);
on("input", "[data-go]", (input, event) => {
  if (wasPicked(event) && all("option", input.list).some((o) => o.value === input.value)) input.form.requestSubmit();
});

// Pickers: a text area of entries becomes chips and a search box. The text area still holds what the form sends.

function chip(entry) {
  return element("button", { type: "button", value: entry, textContent: `${entry} ×`, ariaLabel: `Remove ${entry}` });
}

function makePicker(area) {
  const chips = element("span", { className: "entries" });
  chips.append(...area.value.split("\n").filter((line) => line.trim()).map(chip));
  const input = element("input", { autocomplete: "off", autocapitalize: "none", spellcheck: false });
  input.placeholder = area.dataset.source ? "Search or type, then Enter" : "Type, then Enter";
  for (const name of ["id", "aria-describedby", "aria-invalid", "data-source"]) {
    if (area.hasAttribute(name)) input.setAttribute(name, area.getAttribute(name));
  }
  const box = element("div", { className: "box" });
  box.append(chips, input);
  area.removeAttribute("id");
  area.hidden = true;
  area.after(box);
}

// What is typed counts even before Enter, so that saving never drops it.
function storeEntries(box, { entered = false } = {}) {
  const [area, chips, input] = [box.previousElementSibling, ...box.children];
  const entries = all("button", chips).map((button) => button.value);
  const words = area.dataset.picker === "phrases" ? [input.value.trim()] : input.value.split(/[\s,"'[\]]+/);
  const typed = [...new Set(words)].filter((entry) => entry && !entries.includes(entry));
  if (entered) {
    chips.append(...typed.map(chip));
    input.value = "";
  }
  area.value = [...entries, ...typed].join("\n");
  area.dispatchEvent(new Event("input", { bubbles: true }));
}

on("input", ".box input", (input, event) => storeEntries(input.parentElement, { entered: wasPicked(event) }));
on("keydown", ".box input", (input, event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  storeEntries(input.parentElement, { entered: true });
});
// What follows moves up under the pointer, so the second click of a double click would remove that too.
const isRepeat = (click) => click.detail > 1;

on("click", ".entries button", (button, click) => {
  if (isRepeat(click)) return;
  const box = button.closest(".box");
  (button.nextElementSibling ?? box.querySelector("input")).focus();
  button.remove();
  storeEntries(box);
});

// Rows, such as a guardrail's rules.

on("click", "[data-add-row]", (button, click) => {
  if (isRepeat(click)) return;
  const blank = button.nextElementSibling.innerHTML.replaceAll("-ROW", `-${button.dataset.addRow++}`);
  button.insertAdjacentHTML("beforebegin", blank);
  enhance(button.previousElementSibling);
  button.previousElementSibling.querySelector("input").focus();
});
on("click", "[data-remove-row]", (button, click) => {
  if (isRepeat(click)) return;
  const rows = button.closest(".field.rows");
  button.closest(".row").remove();
  rows.querySelector("[data-add-row]").focus();
  rows.dispatchEvent(new Event("input", { bubbles: true }));
});

// One question at a time for each row, so that fast typing does not queue them up at the server.
const asking = new WeakSet();
async function describe(row) {
  if (asking.has(row)) return;
  asking.add(row);
  const query = () => String(new URLSearchParams(all("[name]", row)
    .filter((one) => !["checkbox", "radio"].includes(one.type) || one.checked)
    .map((one) => [one.name.replace(/^.*-\d+-/, ""), one.value])));
  const asked = query();
  // Posted, since a long list of patterns does not fit in an address.
  const body = new URLSearchParams(`${asked}&csrf_token=${encodeURIComponent(row.closest("form").elements.csrf_token.value)}`);
  const sentence = row.querySelector(".sentence");
  body.set("noun", sentence.dataset.noun);
  const said = await ask("rule", "", { method: "POST", body }).catch(() => ({}));
  asking.delete(row);
  if (asked === query()) sentence.textContent = said.sentence ?? "";
  else if (row.isConnected) describe(row);
}

on("input", ".row:has(.sentence)", describe);
all("[data-restored] .row:has(.sentence)").forEach(describe);

// Forms.

// A second click would send the form again.
const sentAt = new WeakMap();
on("submit", "form[method=post]", (form, event) => {
  if (event.timeStamp - (sentAt.get(form) ?? -Infinity) < 3000) event.preventDefault();
  else sentAt.set(form, event.timeStamp);
});
addEventListener("pageshow", () => all("form").forEach((form) => sentAt.delete(form)));

// Under a review, a form's first button confirms. Enter in one of its fields should only review again.
on("keydown", ".card:has(#again) input:not([type=file])", (input, event) => {
  if (event.key !== "Enter" || event.defaultPrevented) return;
  event.preventDefault();
  document.getElementById("again").click();
});

// In an emergency each page puts the focus on the next step. A key that is held down must not take them all.
on("keydown", "button, input", (_, event) => event.key === "Enter" && event.repeat && event.preventDefault());

// A link to a control that is folded away opens its folds.
function reveal() {
  const target = document.getElementById(location.hash.slice(1));
  for (let fold = target?.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  target?.scrollIntoView();
}
addEventListener("hashchange", reveal);

on("click", "[data-back]", () => history.back());
on("change", "[data-tick-all]", (master) => all("[name=rowid]").forEach((box) => (box.checked = master.checked)));
on("click", "[data-copy]", async (button) => {
  const source = document.getElementById(button.dataset.copy);
  try {
    await navigator.clipboard.writeText(source.textContent);
    button.textContent = "Copied";
  } catch {
    // The clipboard is closed to a page on plain HTTP.
    getSelection().selectAllChildren(source);
    button.textContent = "Selected: press Ctrl+C";
  }
});

function enhance(root) {
  all("textarea[data-picker]:not([hidden])", root).forEach(makePicker);
  all("input[data-source]:not([list])", root).forEach(addSuggestions);
  const needScript = "[data-back], [data-tick-all], [data-copy], [data-add-row], [data-remove-row]";
  for (const control of all(needScript, root)) control.hidden = false;
  for (const spare of all("[data-spare]", root)) spare.remove(); // "Add" takes the place of the blank row
}

enhance(document);
reveal();
