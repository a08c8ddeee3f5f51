// Conveniences only: every page also works without this script.
"use strict";

const all = (selector) => document.querySelectorAll(selector);
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

// Suggests names from the server as the person types.
function suggest(input, source) {
  const list = element("datalist", { id: `${input.id || input.name}-suggestions` });
  const note = element("span", { className: "help", role: "status" });
  input.setAttribute("list", list.id);
  input.after(list, note);
  async function refresh() {
    const typed = input.value;
    const query = new URLSearchParams({ source, q: typed });
    const found = await fetch(`${document.body.dataset.suggest}?${query}`)
      .then((response) => response.json())
      .catch(() => ({ names: [], note: "Suggestions are unavailable." }));
    if (typed !== input.value) return;
    list.replaceChildren(...found.names.map((value) => element("option", { value })));
    note.textContent = found.note;
  }
  input.addEventListener("input", refresh);
  input.addEventListener("focus", refresh);
}

// Turns a text area of entries into chips and a search box. The text area still holds what the form sends.
function makePicker(area) {
  const source = area.dataset.source;
  const entries = area.value.split("\n").filter((line) => line.trim());
  const chips = element("span", { className: "entries" });
  const input = element("input", { id: area.id, autocomplete: "off", autocapitalize: "none", spellcheck: false });
  input.placeholder = source ? "Search or type, then Enter" : "Type, then Enter";
  for (const name of ["aria-describedby", "aria-invalid"]) {
    if (area.hasAttribute(name)) input.setAttribute(name, area.getAttribute(name));
  }
  const box = element("div", { className: "box" });
  box.append(chips, input);
  area.removeAttribute("id");
  area.hidden = true;
  area.after(box);
  if (source) suggest(input, source);

  // A profile's name may have commas and spaces in it. No other entry can.
  const split = (text) => (source === "profiles" ? [text.trim()] : text.split(/[\s,"'[\]]+/));
  const typed = () => [...new Set(split(input.value))].filter((entry) => entry && !entries.includes(entry));
  // What is typed counts even before Enter, so that saving never drops it.
  const store = () => (area.value = [...entries, ...typed()].join("\n"));

  function chip(entry) {
    const button = element("button", { type: "button", textContent: `${entry} ×`, ariaLabel: `Remove ${entry}` });
    button.addEventListener("click", () => {
      entries.splice(entries.indexOf(entry), 1);
      (button.nextElementSibling ?? input).focus();
      button.remove();
      store();
    });
    return button;
  }
  function add() {
    const added = typed();
    entries.push(...added);
    chips.append(...added.map(chip));
    input.value = "";
    store();
  }
  input.addEventListener("keydown", (event) => {
    if (event.key === "Enter") {
      event.preventDefault();
      add();
    }
  });
  input.addEventListener("input", (event) => {
    const picked = !event.inputType || event.inputType === "insertReplacementText";
    if (picked) add();
    else store();
  });
  chips.append(...entries.map(chip));
}

all("textarea[data-picker]").forEach(makePicker);
all("input[data-source]").forEach((input) => suggest(input, input.dataset.source));

function enable(selector, event, handle) {
  for (const control of all(selector)) {
    control.hidden = false;
    control.addEventListener(event, () => handle(control));
  }
}

// A second click would send the form again, and be told that someone else had changed the record.
for (const form of all("form[method=post]")) {
  let sentAt = -Infinity;
  form.addEventListener("submit", (event) => {
    if (event.timeStamp - sentAt < 3000) event.preventDefault();
    else sentAt = event.timeStamp;
  });
}

// Under a review, a form's first button confirms. Enter in one of its fields should only review again.
const again = document.getElementById("again");
again?.closest(".card").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.defaultPrevented && event.target.matches("input:not([type=file])")) {
    event.preventDefault();
    again.click();
  }
});

enable("[data-back]", "click", () => history.back());

enable("[data-tick-all]", "change", (master) => {
  for (const box of all("[name=rowid]")) box.checked = master.checked;
});

enable("[data-copy]", "click", async (button) => {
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
