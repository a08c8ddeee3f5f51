// Conveniences for the resolve view, which also works without this script.
"use strict";

// Saving stores the what-if that the page shows, so it must wait until later edits have been shown too.
const unsaved = document.getElementById("unsaved");
const whatIfForm = document.querySelector("#what-if form");
if (unsaved && whatIfForm) {
  const settings = () => String(new URLSearchParams(new FormData(whatIfForm)));
  const shown = "restored" in whatIfForm.dataset ? null : settings();
  const compare = () => {
    const edited = settings() !== shown;
    document.getElementById("not-shown").hidden = !edited;
    for (const button of unsaved.querySelectorAll(".buttons button")) button.disabled = edited;
  };
  for (const event of ["input", "click", "keyup"]) whatIfForm.addEventListener(event, compare);
  compare();
}
