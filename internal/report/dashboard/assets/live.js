// Keeps a page current. The server renders everything: this fetches the page again and patches
// what differs, so that scrolling, focus and selection survive. Pages work without it.
"use strict";

const patience = 15000; // milliseconds for an answer
const alarm = document.getElementById("alarm");
const main = document.querySelector("main");
let timer;
let request;
let answered = new Date();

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
  const olds = [...old.childNodes];
  const freshes = [...fresh.childNodes];
  freshes.forEach((child, i) => (i < olds.length ? patch(olds[i], child) : old.append(child)));
  olds.slice(freshes.length).forEach((child) => child.remove());
}

function raise(reason) {
  alarm.textContent = `${reason} This is how things stood at ${answered.toLocaleTimeString()}. Trying again…`;
  alarm.hidden = false;
}

async function load(signal) {
  // Built from its parts, because fetch refuses an address with a password in it.
  const response = await fetch(location.origin + location.pathname + location.search, { signal, cache: "no-store" });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.querySelector("main[data-refresh]");
  if (response.status === 401) return raise("The coordinator no longer takes this token.");
  if (!fresh) return raise(`The coordinator is out of reach (status ${response.status}).`);
  if (response.status >= 500) return raise(`The coordinator cannot answer: ${fresh.querySelector("#reason").textContent}.`);

  patch(main, fresh);
  document.title = page.title;
  if (!alarm.hidden) {
    for (const image of main.querySelectorAll("img")) {
      if (!image.naturalWidth) image.src = image.getAttribute("src");
    }
  }
  alarm.hidden = true;
  answered = new Date();
}

async function refresh() {
  clearTimeout(timer);
  request?.abort();
  const mine = (request = new AbortController());
  const start = performance.now();
  try {
    await load(AbortSignal.any([mine.signal, AbortSignal.timeout(patience)]));
  } catch {
    if (!mine.signal.aborted) raise("The coordinator is out of reach.");
  }
  // A slow page is asked for less often.
  if (!mine.signal.aborted) schedule(Math.min(4 * (performance.now() - start), patience));
}

function schedule(atLeast) {
  // A page in the background rests, unless it waits for pictures, which are drawn only while it asks.
  const rests = () => document.hidden && !main.querySelector("#portrait progress");
  timer = setTimeout(() => rests() || refresh(), Math.max(Number(main.dataset.refresh), atLeast));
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
