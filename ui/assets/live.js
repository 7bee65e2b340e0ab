// Every page works without this. It refreshes a page in place, and says when one is loading.
"use strict";

const statusLine = document.getElementById("status");
const pauseButton = document.getElementById("pause");
const main = () => document.getElementById("main");

let isLeaving = false;

function say(text, tone = "") {
  statusLine.textContent = text;
  statusLine.className = tone;
}

// A refresh must not take away what someone is about to click or to copy.
let isPointerDown = false;
document.addEventListener("pointerdown", () => (isPointerDown = true));
for (const end of ["pointerup", "pointercancel"]) {
  document.addEventListener(end, () => (isPointerDown = false));
}

function mayRefresh() {
  const isPaused = pauseButton.getAttribute("aria-pressed") === "true";
  return !(isPaused || isLeaving || isPointerDown || document.hidden) && getSelection().isCollapsed;
}

function replaceMain(fresh) {
  const focused = document.activeElement;
  const hadFocus = main().contains(focused);
  main().replaceWith(fresh);
  if (!hadFocus) return;
  const isSame = (it) => (focused.id ? it.id === focused.id : it.href && it.href === focused.href);
  ([...fresh.querySelectorAll("[id], a")].find(isSame) ?? fresh).focus({ preventScroll: true });
}

async function refresh() {
  const response = await fetch(location.href);
  if (response.redirected) {
    isLeaving = true;
    return location.replace(response.url);
  }
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok) {
    const why = page.getElementById("problem")?.textContent ?? response.statusText;
    return say(`This page could not be refreshed, and is out of date. ${why}`, "bad");
  }
  if (!mayRefresh()) return;
  say("");
  const fresh = page.getElementById("main");
  if (!fresh.isEqualNode(main())) replaceMain(fresh);
}

async function keepFresh() {
  while (main().dataset.refresh) {
    pauseButton.hidden = false;
    await new Promise((resolve) => setTimeout(resolve, main().dataset.refresh * 1000));
    if (!mayRefresh()) continue;
    await refresh().catch(() => {
      if (isLeaving) return;
      say("dlo ui has stopped, so this page is out of date. Start it again, and open its link.", "bad");
    });
  }
  pauseButton.hidden = true;
}

pauseButton.addEventListener("click", () => {
  pauseButton.setAttribute("aria-pressed", pauseButton.getAttribute("aria-pressed") !== "true");
});

// The browser tells of no navigation that is given up, so this wears off by itself.
const LOADING_SHOWN_MS = 30_000;
let loadingTimer;

function showLoading() {
  isLeaving = true;
  say("Loading…", "loading");
  clearTimeout(loadingTimer);
  loadingTimer = setTimeout(hideLoading, LOADING_SHOWN_MS);
}

function hideLoading() {
  isLeaving = false;
  say("");
}

document.addEventListener("submit", showLoading);
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='/']:not([download])");
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) showLoading();
});
addEventListener("pageshow", hideLoading);

keepFresh();
