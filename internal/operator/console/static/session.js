// Keeps the session's key in storage, where signin.js finds it, and out of addresses that a person might pass on.

import { all, storage } from "./page.js";

const pageKey = document.documentElement.dataset.key;
storage.set("key", pageKey);

// key is that of the newest sign-in, which may have happened in another tab.
const key = () => storage.get("key") ?? pageKey;

function withKey(href) {
  const address = new URL(href, location.href);
  address.searchParams.set("key", key());
  return address;
}

function withoutKey(href) {
  const address = new URL(href, location.href);
  address.searchParams.delete("key");
  return address;
}

// get fetches a path on the console.
export async function get(path) {
  const response = await fetch(withKey(path), { signal: AbortSignal.timeout(10000) });
  if (response.status === 401 || response.status === 403) {
    throw new Error("You are signed out. Load the page anew to sign in again.", { cause: 401 });
  }
  return response;
}

// Without storage, only the address can carry the key over a reload.
if (storage.get("key")) {
  history.replaceState(null, "", withoutKey(location.href));
  // Back and Reload then come through signin.js, which makes the browser forget the scroll position.
  const place = "scroll " + location.href;
  if (sessionStorage.getItem("returning")) {
    addEventListener("load", () => scrollTo(0, sessionStorage.getItem(place)));
    sessionStorage.removeItem("returning");
  }
  addEventListener("pagehide", () => sessionStorage.setItem(place, scrollY));
  document.addEventListener("contextmenu", ({ target }) => {
    const link = target.closest("a[href^='/']");
    if (link) link.setAttribute("href", withoutKey(link.getAttribute("href")));
  });
}

document.addEventListener("submit", ({ target: form }) => {
  for (const field of all("[name=csrf], [name=key]", form)) field.value = key();
  if (form.closest("footer")) storage.names().forEach(storage.remove); // signing out
});
