// What only a server's page does: start a run, follow it, and cancel it.
"use strict";

async function post(address, body) {
  const headers = { "Content-Type": "application/json" };
  // Under the page's own policy, a browser may hide the origin, which the server wants to see.
  const response = await fetch(address, { method: "POST", headers, body: JSON.stringify(body), referrerPolicy: "same-origin" });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

// A file is sent as text, and a patch must arrive byte for byte.
async function textOf(file) {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(await file.arrayBuffer());
  } catch {
    throw new Error(`${file.name} is not UTF-8 text; use the command line for it`);
  }
}

async function orderOf(form) {
  const order = {};
  for (const [name, value] of new FormData(form)) {
    if (typeof value === "string") {
      if (value.trim()) order[name] = form.elements[name].type === "checkbox" ? true : value.trim();
    } else if (value.name && name === "tests") {
      (order.tests ??= []).push({ path: `tests/${value.name}`, content: await textOf(value) });
    } else if (value.name) {
      order[name] = await textOf(value);
    }
  }
  return order;
}

async function attempt(button, action) {
  const problem = button.closest("form, header").querySelector(".problem");
  problem.textContent = "";
  button.disabled = true;
  await action().catch((error) => (problem.textContent = error.message));
  button.disabled = false;
}

function follow(progress) {
  const id = progress.dataset.follow;
  const events = new EventSource(`/api/runs/${id}/events`);
  let isStale = false;
  events.onmessage = (message) => {
    isStale = true;
    if (JSON.parse(message.data).event.kind === "ended") {
      events.close();
      location.reload();
    }
  };
  // Trials end by the hundred, so the tree is asked for a few times a second at most. The server has escaped it.
  const refresh = async () => {
    if (isStale) {
      isStale = false;
      const response = await fetch(`/runs/${id}/progress`).catch(() => null);
      if (response?.ok) progress.innerHTML = await response.text().catch(() => progress.innerHTML);
    }
    setTimeout(refresh, 300);
  };
  refresh();
  const cancel = document.getElementById("cancel");
  cancel.onclick = () => attempt(cancel, () => post(`/api/runs/${id}/cancel`));
}

for (const form of document.querySelectorAll("form[data-order]")) {
  form.onsubmit = (event) => {
    event.preventDefault();
    attempt(form.querySelector("button"), async () => {
      location.assign(`/runs/${(await post("/api/runs", await orderOf(form))).id}`);
    });
  };
}
document.querySelectorAll("[data-follow]").forEach(follow);
