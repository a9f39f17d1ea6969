// Keeps what a person types in a hold or an unknown write until that is answered: through a refusal, a server that is
// down, a new sign-in, or an answer to something else.

import { all, storage } from "./page.js";

const fields = (card) => all("textarea, input[name=note]", card);

// A form that the server gave back has the person's version as its default value.
const typedIn = (card) =>
  fields(card).filter((field) => field.value !== field.defaultValue || (field.matches("textarea") && "returned" in card.dataset));

function save(card) {
  const name = card.dataset.draft;
  const stored = JSON.parse(storage.get(name)) ?? {};
  for (const field of fields(card)) delete stored[field.name];
  for (const field of typedIn(card)) stored[field.name] = field.value;
  if (Object.keys(stored).length) storage.set(name, JSON.stringify(stored));
  else storage.remove(name);
  showUnsent(card);
}

// showUnsent shows an edit while its form is closed, and makes sure that Approve asks about it.
function showUnsent(card) {
  const box = card.querySelector(".unsent");
  if (!box) return;
  const edited = typedIn(card).filter((field) => field.matches("textarea"));
  box.hidden = edited.length === 0;
  box.querySelector(".text").textContent = edited.map((field) => field.value).join("\n");
  if (edited.length) card.querySelector(".approve button").setAttribute("form", edited[0].form.id);
}

// restore puts back what was typed, and opens its form. What the server gave back is newer, and may be redacted.
export function restore(card) {
  const stored = JSON.parse(storage.get(card.dataset.draft)) ?? {};
  const returned = typedIn(card);
  for (const field of fields(card)) {
    if (!(field.name in stored) || returned.includes(field)) continue;
    field.value = stored[field.name];
    const form = field.closest("details");
    if (form && !card.querySelector(".edit[open]")) form.open = true;
  }
  save(card);
}

// forgetAnswered drops the drafts of the holds that no longer wait.
export function forgetAnswered(waiting) {
  for (const name of storage.names()) {
    if (name.startsWith("hold ") && !waiting.includes(name.slice("hold ".length))) storage.remove(name);
  }
}

for (const type of ["input", "submit"]) {
  document.addEventListener(type, ({ target }) => {
    const card = target.closest("[data-draft]");
    if (card) save(card);
  });
}
for (const { dataset } of all("[data-settled]")) {
  storage.remove("hold " + dataset.settled);
  storage.remove("write " + dataset.settled);
}
all("[data-draft]").forEach(restore);
