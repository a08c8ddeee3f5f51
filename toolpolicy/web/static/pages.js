// Conveniences for the resolve view, which also works without this script.
"use strict";

// A fix link may lead to a control inside a folded section.
function unfoldTarget() {
  const target = document.getElementById(location.hash.slice(1));
  for (let part = target?.closest("details"); part; part = part.parentElement.closest("details")) part.open = true;
  target?.scrollIntoView();
}
addEventListener("hashchange", unfoldTarget);

// Saving stores the what-if that the page shows, so it must wait until later edits have been shown too.
const unsaved = document.getElementById("unsaved");
const whatIfForm = document.querySelector("#what-if form");
if (unsaved && whatIfForm) {
  const settings = () => String(new URLSearchParams(new FormData(whatIfForm)));
  const shown = settings();
  const compare = () => {
    const edited = settings() !== shown;
    document.getElementById("not-shown").hidden = !edited;
    for (const button of unsaved.querySelectorAll(".buttons button")) button.disabled = edited;
  };
  for (const event of ["input", "click", "keyup"]) whatIfForm.addEventListener(event, compare);
}
