// The keyboard. No letter approves: that takes Ctrl+Enter on a hold that was chosen, and whose text is in view. A key
// or a click that does nothing says why.

import { all, byId, hint, hintOnNextPage } from "./page.js";

const CHORD = "Ctrl+Enter";
const NOT_CHOSEN = "No hold is chosen. Choose one with j or k.";

// typing is set once a person types words where no form is open. Their letters then run no shortcut, and no hold stays
// chosen, until they press Esc or Tab, or click.
let typing = false;

// sending is set from a form's submission until the next page.
let sending = false;

function startTyping(why) {
  typing = true;
  document.activeElement.blur();
  hint(`${why} Keys do nothing until you press Esc.`);
}

function stopTyping() {
  typing = false;
  hint();
}

// move puts the focus on the next or the previous hold, or row of the record.
function move(step) {
  const stops = all("article.hold, #answered, [data-row]");
  const at = stops.findIndex((stop) => stop.contains(document.activeElement));
  const next = stops[at < 0 ? 0 : at + step];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: next.matches(".hold") ? "start" : "nearest" });
  hint(stops.length && !next ? `There is no ${step > 0 ? "next" : "previous"} one.` : "");
}

// whyClosed says why a card takes no answer, if it takes none.
function whyClosed(card) {
  if (!card) return NOT_CHOSEN;
  if (card.dataset.state !== "pending") return "That hold no longer waits for an answer.";
  return card.querySelector(".answers") ? "" : card.dataset.cannot;
}

function openForm(card, selector) {
  const details = card?.querySelector(selector);
  const why = whyClosed(card) || (details ? "" : "This action has no text to edit.");
  if (why) return startTyping(why);
  details.open = true;
  details.querySelector("textarea, input[name=note]").focus();
  hint();
}

// The banners cover the foot of the window. The hint does not count, since it goes when a key works.
const viewBottom = () => innerHeight - byId("alerts").offsetHeight - byId("offline").offsetHeight;

function partlyInView(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < viewBottom();
}

// readable reports whether all of a text is in view, or of a long one the end, filling a good part of the window.
function readable(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom <= viewBottom() + 1 && (top >= -1 || bottom >= viewBottom() / 3);
}

function whyNotApproved(card, target) {
  if (whyClosed(card)) return whyClosed(card);
  if (target.matches("textarea")) return partlyInView(target) ? "" : "Your edit is out of sight. Scroll back to it.";
  if (card.dataset.cannot) return card.dataset.cannot;
  if (card.querySelector(".answers [open]")) return "A form is open in this hold. Send it, or close it with Esc.";
  if (readable(card.querySelector(".ours"))) return "";
  return "The text of the chosen hold is not in view. Scroll until you see it to its end.";
}

function approve(card, target) {
  const why = whyNotApproved(card, target);
  hint(why && `Nothing was approved. ${why}`);
  if (why) return;
  card.querySelector(target.matches("textarea") ? ".edit .primary" : ".approve button").click();
}

// shortcut runs a key that would write a character.
function shortcut(key, card) {
  if (key === "j" || key === "k") {
    move(key === "j" ? 1 : -1);
  } else if (key === "e" || key === "r") {
    openForm(card, key === "e" ? ".edit" : ".reject");
  } else if (key === "a") {
    if (document.activeElement.matches("button")) document.activeElement.blur(); // a space would press it
    hint(`Nothing was approved. ${whyClosed(card) || `To approve the chosen hold, press ${CHORD}.`}`);
  } else if (/^[1-4]$/.test(key)) {
    document.querySelector(`[data-shortcut="${key}"]`).click();
  } else {
    startTyping("No form is open, so what you type goes nowhere.");
  }
}

function press(event) {
  const { key, target } = event;
  const card = target.closest(".hold");
  const character = [...key].length === 1 && !event.ctrlKey && !event.metaKey && !event.altKey;
  const chord = key === "Enter" && (event.ctrlKey || event.metaKey) && !target.matches("a");
  const presses = target.matches("button") && (key === "Enter" || key === " ");

  if (key === "Escape" || key === "Tab") {
    sending = false; // Esc also stops a page from loading
    stopTyping();
    const details = card?.querySelector(".answers [open]");
    if (key === "Tab" || !details) return;
    details.open = false;
    card.focus({ preventScroll: true });
  } else if (target.matches("input, textarea, select") && !chord) {
    return;
  } else if (sending && (character || chord)) {
    hintOnNextPage("Your last answer was still on its way, so the keys that you pressed after it did nothing.");
  } else if (typing && (character || chord)) {
    hint("No form is open, so what you type goes nowhere, and nothing was approved. Press Esc to use the keys again.");
  } else if (chord) {
    if (!event.repeat) approve(card, target);
  } else if (presses && !partlyInView(target)) {
    hint("The button that has the focus is out of sight, so it was not pressed.");
  } else if (presses && target.closest(".remember") && !readable(target.closest(".remember"))) {
    hint("Nothing was approved. Scroll until you see all that this would cover.");
  } else if (character && key !== " ") {
    shortcut(key, card);
  } else {
    return;
  }
  event.preventDefault();
}

// A button that has just appeared lets a click fall through to what is behind it.
function click({ target, clientX: x, clientY: y }) {
  const early = all("button", target).some((button) => {
    const { left, right, top, bottom } = button.getBoundingClientRect();
    return button.getAnimations().length && x >= left && x <= right && y >= top && y <= bottom;
  });
  if (early) hint("That button had only just appeared, so the click did nothing. Click again if you meant it.");
}

document.addEventListener("keydown", (event) => event.isComposing || !event.key || press(event));
document.addEventListener("pointerdown", stopTyping);
document.addEventListener("click", click);
document.addEventListener("submit", () => (sending = true));
addEventListener("pageshow", () => (sending = false));
byId("answered")?.focus();
