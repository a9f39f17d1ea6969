// A bookmark or a link from elsewhere lacks the session's key. If this browser has the key, ask again with it.

function retry() {
  const key = localStorage.getItem(document.documentElement.dataset.storage + " key");
  const address = new URL(location.href);
  if (!key || address.searchParams.get("key") === key) return;
  address.searchParams.set("key", key);
  const [visit] = performance.getEntriesByType("navigation");
  if (visit && visit.type !== "navigate") sessionStorage.setItem("returning", "yes");
  document.documentElement.hidden = true; // or each reload would flash the sign-in page
  location.replace(address);
}

addEventListener("storage", retry); // after a sign-in in another tab
retry();
