// Pages work without this. It adds the theme switch, errors beside their form, upload progress and live regions.
"use strict";

const root = document.documentElement;
const POLL_MILLISECONDS = { busy: 1000, idle: 10000 };

if (localStorage.getItem("afterwit-theme")) root.dataset.theme = localStorage.getItem("afterwit-theme");

function switchTheme() {
  const isDark = (root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) === "dark";
  root.dataset.theme = isDark ? "light" : "dark";
  localStorage.setItem("afterwit-theme", root.dataset.theme);
}

function add(form, tag, properties) {
  return form.appendChild(Object.assign(document.createElement(tag), properties));
}

function follow(address) {
  const next = new URL(address, location.href);
  const isHere = next.pathname + next.search === location.pathname + location.search;
  if (isHere) {
    history.replaceState(null, "", next);
    location.reload();
  } else location.assign(next);
}

function send(form, button) {
  const request = new XMLHttpRequest();
  const data = new FormData(form, button);
  const isUpload = form.enctype === "multipart/form-data";
  const progress = isUpload ? add(form, "progress", { ariaLabel: "Uploading" }) : null;
  form.querySelector("[role=alert]")?.remove();
  form.ariaBusy = "true";
  request.open("POST", form.getAttribute("action"));
  request.responseType = "json";
  request.setRequestHeader("X-Afterwit-Script", "1");
  if (progress) request.upload.onprogress = (event) => (progress.value = event.loaded / event.total);
  request.onloadend = () => {
    const answer = request.response ?? {};
    form.ariaBusy = null;
    progress?.remove();
    if (answer.location) return follow(answer.location);
    const textContent = answer.error ?? answer.detail ?? "The server did not answer. Try again.";
    add(form, "p", { className: "problem", role: "alert", textContent });
  };
  request.send(isUpload ? data : new URLSearchParams(data));
}

function watch(region) {
  const wait = POLL_MILLISECONDS[region.dataset.live];
  if (wait) setTimeout(() => refresh(region).catch(() => {}).finally(() => watch(region)), wait);
}

async function refresh(region) {
  if (document.hidden) return;
  const response = await fetch(location.href);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById(region.id);
  if (!fresh) return;
  region.dataset.live = fresh.dataset.live;
  if (fresh.innerHTML === region.innerHTML) return;
  const targetOf = (control) => control.form?.getAttribute("action") ?? control.getAttribute("href");
  const focused = region.contains(document.activeElement) && targetOf(document.activeElement);
  region.replaceChildren(...fresh.childNodes);
  if (focused) [...region.querySelectorAll("a, button")].find((each) => targetOf(each) === focused)?.focus();
}

function lightTies(event) {
  const id = event.target.closest?.("[data-node]")?.dataset.node;
  for (const line of document.querySelectorAll("[data-ends]")) {
    line.classList.toggle("lit", line.dataset.ends.split(" ").includes(id));
  }
}

addEventListener("click", (event) => {
  if (event.target.closest("[data-theme-switch]")) switchTheme();
  if (event.target.closest("[data-back]")) history.back();
});
addEventListener("submit", (event) => {
  const form = event.target;
  if (!("send" in form.dataset)) return;
  event.preventDefault();
  if (!form.ariaBusy && (!form.dataset.confirm || confirm(form.dataset.confirm))) send(form, event.submitter);
});
addEventListener("pointerover", lightTies);
addEventListener("focusin", lightTies);
addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll("[data-live]").forEach(watch);
  const tab = document.querySelector(".tabs [aria-current]");
  if (tab) tab.parentElement.scrollLeft = tab.offsetLeft - innerWidth / 3;
});
