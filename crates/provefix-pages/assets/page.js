// What every page does. Each part only adds to a page that can be read without it.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];

function offerTheme() {
  const root = document.documentElement;
  const button = document.getElementById("theme");
  // A page opened as a file may have no storage.
  const stored = (use) => {
    try {
      return use(localStorage);
    } catch {
      return null;
    }
  };
  root.dataset.theme = stored((storage) => storage.getItem("theme")) ?? "";
  button.hidden = false;
  button.onclick = () => {
    const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = isDark ? "light" : "dark";
    stored((storage) => storage.setItem("theme", root.dataset.theme));
  };
}

function showOneCandidate() {
  const panels = all(".candidate");
  const show = (wanted) => {
    for (const panel of panels) panel.hidden = panel !== wanted;
    for (const link of all(".node a")) link.setAttribute("aria-current", link.hash === `#${wanted.id}`);
  };
  const follow = () => {
    const named = panels.find((panel) => `#${panel.id}` === location.hash);
    if (named || !location.hash) show(named ?? panels[0]);
    named?.focus({ preventScroll: true });
    named?.scrollIntoView();
  };
  if (panels.length === 0) return;
  show(panels[0]);
  follow();
  addEventListener("hashchange", follow);
}

function openLogsInDialogs() {
  document.addEventListener("click", (event) => {
    const link = event.target.closest('a[href^="#log-"]');
    if (link) {
      event.preventDefault();
      document.getElementById(link.hash.slice(1)).showModal();
    } else if (event.target.matches("[data-close]")) {
      event.target.closest("dialog").close();
    }
  });
}

function offerReplay() {
  const controls = document.getElementById("replay");
  const timed = all("[data-began]");
  if (!controls || timed.length === 0) return;
  const [clock, slider, button] = controls.children;
  const seconds = Number(document.querySelector(".tree").dataset.seconds);
  let timer = null;
  const draw = () => {
    const now = slider.value === slider.max ? Infinity : (seconds * slider.value) / slider.max;
    clock.value = now === Infinity ? "" : `${now.toFixed(1)} s`;
    for (const { classList, dataset } of timed) {
      classList.toggle("later", now < Number(dataset.began));
      classList.toggle("under-way", now < Number(dataset.ended));
    }
  };
  const stop = () => {
    clearInterval(timer);
    timer = null;
    button.textContent = "Replay";
  };
  slider.oninput = () => (stop(), draw());
  button.onclick = () => {
    if (timer) return stop();
    if (slider.value === slider.max) slider.value = 0;
    button.textContent = "Pause";
    timer = setInterval(() => {
      slider.stepUp();
      draw();
      if (slider.value === slider.max) stop();
    }, 30);
  };
  controls.hidden = false;
}

offerTheme();
showOneCandidate();
openLogsInDialogs();
offerReplay();
for (const link of all(".bar a")) if (link.pathname === location.pathname) link.setAttribute("aria-current", "page");
for (const time of all("time")) {
  time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
}
