// Keeps the page up to date. Every page works without this script and those that it imports.
//
// Nothing here moves a hold. A new one goes below the last, and one that was answered elsewhere keeps its place, its
// size and what was typed in it, until the page is loaded anew. The server draws all markup.

import { all, byId } from "./page.js";
import { get } from "./session.js";
import { forgetAnswered, restore } from "./drafts.js";
import "./keys.js";

const title = document.title;
const parse = (html) => new DOMParser().parseFromString(html, "text/html").body;

// fetchCard returns a hold as it stands now, or null.
async function fetchCard(id) {
  const response = await get("/holds/" + encodeURIComponent(id));
  return parse(await response.text()).querySelector("article.hold");
}

// refresh leaves an element alone unless its words have changed, so that a selection or the focus in it stays.
function refresh(element, fresh) {
  if (fresh && fresh.textContent.trim() !== element.textContent.trim()) element.replaceChildren(...fresh.childNodes);
}

// follow shows what has become of a hold that was answered.
async function follow(shown, id) {
  const fresh = await fetchCard(id);
  if (!fresh || fresh.dataset.state === "pending") return;
  for (const part of all("[data-live]", shown)) refresh(part, fresh.querySelector(`[data-live=${part.dataset.live}]`));
  if (fresh.dataset.follow) shown.dataset.follow = id;
  else delete shown.dataset.follow;
  if (shown.dataset.state !== "pending") return;
  shown.dataset.state = "settled";
  for (const button of all("button", shown)) button.disabled = true;
}

// recount shows who has approved a hold that still waits.
async function recount(shown, id) {
  const fresh = await fetchCard(id);
  if (!fresh) return;
  refresh(shown.querySelector("[data-awaits]"), fresh.querySelector("[data-awaits]"));
  shown.dataset.approvals = fresh.dataset.approvals;
}

async function extendQueue(queue, waiting) {
  const page = Number(queue.dataset.page);
  const end = page * queue.dataset.length;
  const shown = all("[data-hold]").map((card) => card.dataset.hold);
  for (const id of waiting.slice(end - queue.dataset.length, end).filter((id) => !shown.includes(id))) {
    const card = await fetchCard(id);
    if (card?.dataset.state !== "pending") continue;
    for (const field of all("[name=page]", card)) field.value = page;
    restore(queue.appendChild(card));
  }
  byId("more").hidden = waiting.length <= end;
  byId("more").firstElementChild.textContent = waiting.length - end;
  byId("empty").hidden = waiting.length > 0;
}

async function update() {
  const { waiting, unknown, banners, approvals } = await (await get("/pulse")).json();
  document.title = waiting.length ? `(${waiting.length}) ${title}` : title;
  byId("pending").textContent = waiting.length || "";
  byId("unknowns").textContent = unknown || "";
  refresh(byId("alerts"), parse(banners));
  forgetAnswered(waiting);

  for (const shown of all('.hold[data-state="pending"], [data-follow]')) {
    const id = shown.dataset.hold ?? shown.dataset.follow;
    if (!waiting.includes(id)) await follow(shown, id);
    else if (approvals?.[id] > shown.dataset.approvals) await recount(shown, id);
  }
  if (byId("queue")) await extendQueue(byId("queue"), waiting);
}

async function poll() {
  let trouble = "";
  try {
    await update();
  } catch (error) {
    trouble = error.cause === 401 ? error.message : "Writ does not answer, so this page may be out of date.";
  }
  if (byId("offline").textContent !== trouble) byId("offline").textContent = trouble;
  byId("offline").hidden = !trouble;
  setTimeout(poll, document.hidden ? 10000 : 2000);
}

poll();
