// What the other scripts share: finding elements, the browser's storage, and the line of hints.

export const byId = (id) => document.getElementById(id);
export const all = (selector, within = document) => [...within.querySelectorAll(selector)];

const prefix = document.documentElement.dataset.storage + " ";

// A browser may refuse storage, or have no room. The page then works without it.
function attempt(operation) {
  try {
    return operation();
  } catch {
    return null;
  }
}

// storage is this project's part of local storage, which no other origin or port can read.
export const storage = {
  get: (name) => attempt(() => localStorage.getItem(prefix + name)),
  set: (name, value) => attempt(() => localStorage.setItem(prefix + name, value)),
  remove: (name) => attempt(() => localStorage.removeItem(prefix + name)),
  names: () =>
    (attempt(() => Object.keys(localStorage)) ?? [])
      .filter((name) => name.startsWith(prefix))
      .map((name) => name.slice(prefix.length)),
};

// hint says why a key or a click did nothing. Without a text it clears the line.
export function hint(text = "") {
  byId("hint").textContent = text;
  byId("hint").hidden = !text;
}

// hintOnNextPage is for a page that is about to be replaced.
export function hintOnNextPage(text) {
  attempt(() => sessionStorage.setItem(prefix + "hint", text));
}

hint(attempt(() => sessionStorage.getItem(prefix + "hint")) ?? "");
hintOnNextPage("");
