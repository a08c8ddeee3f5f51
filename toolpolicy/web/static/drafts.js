// Keeps what was typed into a form when the person leaves its page and comes back, or reloads it.
//
// Pages are never cached, so Back fetches a fresh form. A draft is the whole form as it was left, with the hidden
// copy of the record that it was opened on. Old values in a fresh form would undo other people's edits unseen.
// Drafts stay in this tab, and go when their form is saved or the person signs out.
"use strict";

(() => {
  const PREFIX = `draft ${document.body.dataset.suggest} `;
  const SENT = `${PREFIX}sent`;
  const visit = history.state?.visit ?? String(Math.random());
  const key = PREFIX + visit;
  const forms = () => all("main form[method=post]:not(#held):has(.field)");
  const addressOf = (form) => new URL(form.getAttribute("action") ?? "", location).href.split("#")[0];
  const keys = () => Object.keys(sessionStorage).filter((name) => name.startsWith(PREFIX) && name !== SENT);
  const read = (name) => JSON.parse(sessionStorage.getItem(name) ?? "[]");

  function markupOf(form) {
    for (const control of all("input, textarea, option", form)) {
      if (control.matches("option")) control.defaultSelected = control.selected;
      else if (["checkbox", "radio"].includes(control.type)) control.defaultChecked = control.checked;
      else if (!["password", "file"].includes(control.type)) control.defaultValue = control.value;
    }
    // The parser drops a text area's first newline.
    return form.outerHTML.replaceAll(/(<textarea[^>]*>)\n/g, "$1\n\n");
  }

  // Returns whether all that was typed is kept.
  function keep() {
    const typed = forms().filter((form) => form.hasAttribute("data-typed"));
    const drafts = JSON.stringify(typed.map((form) => ({ address: addressOf(form), markup: markupOf(form) })));
    for (const toDrop of typed.length ? [[], keys()] : []) {
      try {
        toDrop.forEach((name) => sessionStorage.removeItem(name));
        sessionStorage.setItem(key, drafts);
        return true;
      } catch {
        // The storage is full. The second try makes room.
      }
    }
    return !typed.length;
  }

  function restore({ address, markup }) {
    const fresh = forms().find((form) => addressOf(form) === address);
    const token = document.querySelector("[name=csrf_token]")?.value;
    const holder = element("template", { innerHTML: markup });
    const form = holder.content.firstElementChild;
    if (token) form.elements.csrf_token.value = token;
    const note = element("p", { className: "note warn", textContent: "This form has what you typed earlier. " });
    note.append(element("button", { type: "button", className: "link", textContent: "Start afresh" }));
    note.lastChild.toggleAttribute("data-afresh", true);
    if (fresh) fresh.replaceWith(note, form);
    else if (document.querySelector("[data-error]")) document.querySelector("main").append(note, form);
    for (let fold = form.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  }

  function discard(names) {
    forms().forEach((form) => form.removeAttribute("data-typed"));
    names.forEach((name) => sessionStorage.removeItem(name));
  }

  if (document.querySelector("[data-saved]")) {
    const sent = sessionStorage.getItem(SENT);
    discard(keys().filter((name) => read(name).some((draft) => draft.address === sent)));
  }
  sessionStorage.removeItem(SENT);
  read(key).forEach(restore);

  // A form that came back from the server, refused or to be reviewed, holds typing too.
  if ("posted" in document.body.dataset && document.querySelector("main .review, main [role=alert]")) {
    forms().forEach((form) => form.toggleAttribute("data-typed", true));
  }
  // This also makes a reload fetch the page, where it would have sent the form again.
  const remember = () => history.replaceState({ visit }, "", location.href);
  if ("reloadable" in document.body.dataset && forms().length && keep()) {
    remember();
    addEventListener("hashchange", remember);
    addEventListener("pagehide", keep);
  }

  on("input", "main form", (form) => form.toggleAttribute("data-typed", true));
  on("submit", "main form", (form) => sessionStorage.setItem(SENT, addressOf(form)));
  on("submit", ".me form", () => discard(keys()));
  on("click", "[data-afresh]", () => {
    discard([key]);
    location.reload();
  });
})();
