// Keeps the inbox and a request's page up to date. It rewrites only lines of a fixed height and adds rows only at
// the end, so nothing moves under a finger, and it never touches what is being typed.
"use strict";

(() => {
  const PAUSE = 3000;
  const source = document.querySelector("[data-follows]")?.dataset.follows;

  function show(fresh) {
    for (const part of document.querySelectorAll("[data-live]")) {
      const now = fresh.getElementById(part.id);
      if (!now || now.dataset.live === part.dataset.live) continue;
      part.dataset.live = now.dataset.live;
      part.replaceChildren(...now.childNodes);
    }
    for (const row of fresh.querySelectorAll("[data-grows] > li")) {
      if (document.getElementById(row.id)) continue;
      document.getElementById("none")?.remove();
      document.querySelector("[data-grows]").append(row);
    }
    if (document.getElementById("fate")?.dataset.live !== "pending") {
      for (const button of document.querySelectorAll(".answers button")) button.disabled = true;
    }
  }

  async function follow() {
    if (!document.hidden) {
      // A redirect leads to the sign-in form.
      const text = await fetch(source, { redirect: "manual", signal: AbortSignal.timeout(10 * PAUSE) })
        .then((reply) => (reply.ok ? reply.text() : null))
        .catch(() => null);
      document.getElementById("stale").hidden = text !== null;
      if (text !== null) show(new DOMParser().parseFromString(text, "text/html"));
    }
    setTimeout(follow, PAUSE);
  }

  if (source) setTimeout(follow, PAUSE);
})();
