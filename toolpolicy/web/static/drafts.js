// Keeps what was typed into a form when the person leaves its page and comes back, or reloads it.
//
// Pages are not cached, so Back fetches a fresh form. A draft is the values of one form marked `data-draft`, for one
// user, in this tab. They include the hidden copy of the record that the form was opened on: without it, old values
// would pass for edits and undo other people's. This runs before app.js, while every control is still a plain one.
"use strict";

(() => {
  const { user, suggest: site, posted } = document.body.dataset;
  const [DRAFTS, SENT] = [`draft ${site} `, `sent ${site}`];
  const MINE = `${DRAFTS}${JSON.stringify(user)} `;
  const NEVER_KEPT = ["csrf_token", "force", "shown_to", "carried", "filename"];

  const addressOf = (form) => new URL(form.getAttribute("action") ?? "", location).href.split("#")[0];
  const nameOf = (form) => `${form.dataset.draft ?? ""} ${addressOf(form)}`;
  const keyOf = (form) => MINE + nameOf(form);
  const controlsOf = (form) => [...form.querySelectorAll("input[name], select[name], textarea[name]")]
    .filter((control) => !["password", "file"].includes(control.type) && !NEVER_KEPT.includes(control.name));
  const isTickable = (control) => ["checkbox", "radio"].includes(control.type);

  function discard(chosen) {
    for (const key of Object.keys(sessionStorage)) if (key.startsWith(DRAFTS) && chosen(key)) sessionStorage.removeItem(key);
  }

  // Returns whether there was room. An older draft must not stand in for one that did not fit.
  function keep(form) {
    const values = {};
    for (const control of controlsOf(form)) {
      if (control.checked || !isTickable(control)) (values[control.name] ??= []).push(control.value);
    }
    sessionStorage.removeItem(keyOf(form));
    try {
      sessionStorage.setItem(keyOf(form), JSON.stringify(values));
      return true;
    } catch {
      return false;
    }
  }

  function restoreRows(button, names) {
    const prefix = `${button.parentElement.id.replace("field-", "")}-`;
    const numbers = new Set(names.filter((name) => name.startsWith(prefix)).map((name) => parseInt(name.slice(prefix.length))));
    button.parentElement.querySelectorAll(".row").forEach((row) => row.remove());
    for (const number of numbers) {
      button.insertAdjacentHTML("beforebegin", button.nextElementSibling.innerHTML.replaceAll("-ROW", `-${number}`));
    }
    button.dataset.addRow = Math.max(-1, ...numbers) + 1;
  }

  function restore(form, values) {
    form.querySelectorAll("[data-add-row]").forEach((button) => restoreRows(button, Object.keys(values)));
    for (const control of controlsOf(form)) {
      const [left, was] = [values[control.name] ?? [], isTickable(control) ? control.checked : control.value];
      if (isTickable(control)) {
        control.checked = left.includes(control.value);
        values[control.name] = left.filter((value) => value !== control.value);
      } else {
        // A mode that has no box of its own any more goes into the line for other modes.
        const value = left.splice(0).join(" ");
        if (control.options && ![...control.options].some((option) => option.value === value)) control.add(new Option(value));
        control.value = value;
      }
      if (was === (isTickable(control) ? control.checked : control.value)) continue;
      for (let fold = control.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
    }
    for (const [name, left] of Object.entries(values)) {
      form.append(...left.map((value) => Object.assign(document.createElement("input"), { type: "hidden", name, value })));
    }
    form.toggleAttribute("data-restored", true);
  }

  function say(form, sentence, label, beforeReload) {
    const note = Object.assign(document.createElement("p"), { className: "note warn", textContent: `${sentence} ` });
    const button = Object.assign(document.createElement("button"), { type: "button", className: "link", textContent: label });
    button.addEventListener("click", () => {
      beforeReload?.();
      location.reload();
    });
    note.append(button);
    form.prepend(note);
  }

  // A draft goes once the server has taken its form.
  const arrival = performance.getEntriesByType("navigation")[0]?.type;
  const refused = document.querySelector("main :is(#review, [role=alert], [data-error])");
  const sent = sessionStorage.getItem(SENT);
  sessionStorage.removeItem(SENT);
  if (sent && arrival === "navigate" && !refused) sessionStorage.removeItem(MINE + sent);
  document.addEventListener("submit", ({ target: form }) => {
    sessionStorage.setItem(SENT, nameOf(form));
    if (form.closest(".me")) discard(() => true); // signing out
    else if (form.matches("[data-draft]")) keep(form);
  });
  if (!user) return;
  discard((key) => !key.startsWith(MINE));

  const isReturn = arrival !== "navigate" || /\/login(\?|$)/.test(document.referrer);
  for (const form of document.querySelectorAll("form[data-draft]")) {
    const draft = sessionStorage.getItem(keyOf(form));
    if (draft && isReturn) {
      restore(form, JSON.parse(draft));
      say(form, "This form has what you typed earlier.", "Start afresh", () => sessionStorage.removeItem(keyOf(form)));
    } else if (draft && !posted) say(form, "You typed into this form earlier, and did not save it.", "Bring it back");
    form.addEventListener("input", () => keep(form));

    // Rewriting the history entry makes Back and reload fetch the page, where they would have sent the form again.
    if (posted && form.matches("[data-reopens]") && (!refused || keep(form))) {
      const forgetThePost = () => history.replaceState(null, "", location.href);
      forgetThePost();
      addEventListener("hashchange", forgetThePost);
    }
  }
})();
