// Keeps a page current. The server renders everything: this fetches the page again and patches
// what differs, so that scrolling, focus and selection survive. Pages work without it.
"use strict";

const timeout = 15000; // milliseconds for an answer
const alarm = document.getElementById("alarm");
const main = document.querySelector("main");
let timer;
let request;
let lastAnswerAt = new Date();

function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  // An image shows its old picture until the new one has come, which is right only for the same chart.
  if (old.nodeName !== fresh.nodeName || old.nodeType !== Node.ELEMENT_NODE || old.alt !== fresh.alt) {
    old.replaceWith(fresh);
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  const oldChildren = [...old.childNodes];
  const freshChildren = [...fresh.childNodes];
  freshChildren.forEach((child, i) => (i < oldChildren.length ? patch(oldChildren[i], child) : old.append(child)));
  oldChildren.slice(freshChildren.length).forEach((child) => child.remove());
}

function showAlarm(reason) {
  alarm.textContent = `${reason} This is how things stood at ${lastAnswerAt.toLocaleTimeString()}. Trying again…`;
  alarm.hidden = false;
}

async function load(signal) {
  // Built from its parts, because fetch refuses an address with a password in it.
  const response = await fetch(location.origin + location.pathname + location.search, { signal, cache: "no-store" });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.querySelector("main[data-refresh]");
  if (response.status === 401) return showAlarm("The coordinator no longer takes this token.");
  if (!fresh) return showAlarm(`The coordinator is out of reach (status ${response.status}).`);
  if (response.status >= 500) return showAlarm(`The coordinator cannot answer: ${fresh.querySelector("#reason").textContent}.`);

  patch(main, fresh);
  document.title = page.title;
  if (!alarm.hidden) {
    for (const image of main.querySelectorAll("img")) {
      if (!image.naturalWidth) image.src = image.getAttribute("src");
    }
  }
  alarm.hidden = true;
  lastAnswerAt = new Date();
}

async function refresh() {
  clearTimeout(timer);
  request?.abort();
  const current = new AbortController();
  request = current;
  const start = performance.now();
  try {
    await load(AbortSignal.any([current.signal, AbortSignal.timeout(timeout)]));
  } catch {
    if (!current.signal.aborted) showAlarm("The coordinator is out of reach.");
  }
  // A slow page is asked for less often.
  if (!current.signal.aborted) schedule(Math.min(4 * (performance.now() - start), timeout));
}

function schedule(atLeast) {
  // A page in the background pauses, unless it waits for pictures, which are drawn only while it asks.
  const paused = () => document.hidden && !main.querySelector("#pictures progress");
  timer = setTimeout(() => paused() || refresh(), Math.max(Number(main.dataset.refresh), atLeast));
}

async function go(query) {
  history.pushState(null, "", query);
  await refresh();
  for (const form of main.querySelectorAll("form")) form.reset();
}

main.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-stay]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  go(link.search);
});
main.addEventListener("change", ({ target }) => go(`?${new URLSearchParams(new FormData(target.form))}`));
window.addEventListener("popstate", async () => {
  await refresh();
  for (const form of main.querySelectorAll("form")) form.reset();
});
document.addEventListener("visibilitychange", () => document.hidden || refresh());
document.documentElement.classList.add("scripted");
schedule(0);
