// Keeps what a person types in a hold or an unknown write until that is answered: through a refusal, a server that is
// down, a new sign-in, or an answer to something else.

import { all, storage } from "./page.js";

const fields = (card) => all("textarea, input[name=note]", card);

// A form that the server gave back has the person's version as its default value.
const typedIn = (card) =>
  fields(card).filter((field) => field.value !== field.defaultValue || (field.matches("textarea") && "returned" in card.dataset));

const stored = (card) => JSON.parse(storage.get(card.dataset.draft)) ?? {};

// save leaves the other fields of the draft alone, since another tab may have typed them.
function save(card, changed) {
  const draft = stored(card);
  for (const field of changed) {
    if (typedIn(card).includes(field)) draft[field.name] = field.value;
    else delete draft[field.name];
  }
  if (Object.keys(draft).length) storage.set(card.dataset.draft, JSON.stringify(draft));
  else storage.remove(card.dataset.draft);
  showUnsent(card);
}

// fill gives each field its stored text, and returns those that have one.
function fill(card) {
  const draft = stored(card);
  const filled = fields(card).filter((field) => field.name in draft);
  for (const field of filled) field.value = draft[field.name];
  showUnsent(card);
  return filled;
}

// showUnsent shows an edit while its form is closed, and makes sure that Approve asks about it.
function showUnsent(card) {
  const box = card.querySelector(".unsent");
  if (!box) return;
  const edited = typedIn(card).filter((field) => field.matches("textarea"));
  box.hidden = edited.length === 0;
  box.querySelector(".text").textContent = edited.map((field) => field.value).join("\n");
  if (!edited.length) return;
  for (const button of card.querySelectorAll(".approve button, .remember button")) {
    button.setAttribute("form", edited[0].form.id);
  }
}

// restore puts back what was typed, and opens its form. What the server gave back is newer, and may be redacted.
export function restore(card) {
  save(card, typedIn(card));
  for (const field of fill(card)) {
    const form = field.closest("details");
    if (form && !card.querySelector(".edit[open]")) form.open = true;
  }
}

// forgetAnswered drops the drafts of the holds that no longer wait.
export function forgetAnswered(waiting) {
  for (const name of storage.names()) {
    if (name.startsWith("hold ") && !waiting.includes(name.slice("hold ".length))) storage.remove(name);
  }
}

document.addEventListener("input", ({ target }) => {
  const card = target.closest("[data-draft]");
  if (card) save(card, [target]);
});
// What is typed in another tab shows in this one, so that Approve asks about it here too.
addEventListener("storage", ({ key }) => {
  for (const card of all("[data-draft]")) if (key?.endsWith(card.dataset.draft)) fill(card);
});
for (const { dataset } of all("[data-settled]")) {
  storage.remove("hold " + dataset.settled);
  storage.remove("write " + dataset.settled);
}
all("[data-draft]").forEach(restore);
