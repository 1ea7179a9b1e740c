// The pages work without this script. It keeps them current, and sends presses
// without leaving the page.
//
// Two rules keep a tap on the request that it was meant for. While a pointer
// rests on a card, no item is added, removed or reordered, and no card shrinks.
// And a button that appears or moves ignores taps until it has been seen there.

const ARMING = 900; // ms for which a button that has moved ignores taps
const LINGER = 6000; // ms for which a card that is done stays in the list
const BREATHER = 150; // ms between reads during a flood of changes

const byId = (id) => document.getElementById(id);
const idOf = (item) => item.getAttribute("id"); // in a form, a field named "id" hides the property
const items = byId("items");
const reply = byId("reply"); // outside the items, so that no update touches a draft
const parse = (html) => new DOMParser().parseFromString(html, "text/html");

// What the server last sent for an element, without what belongs to this page alone.
const sources = new WeakMap();
function source(element) {
  const copy = element.cloneNode(true);
  copy.querySelectorAll("[data-local]").forEach((local) => local.remove());
  return copy.outerHTML;
}
function remember(item) {
  for (const element of [item, ...item.querySelectorAll("[data-part]")]) sources.set(element, source(element));
  return item;
}

let resting = false; // a pointer is on a card
let travelled = 0; // counts the pointer's movements
let held = null; // the newest page, while part of it is not shown
const arming = new WeakMap();

function steadily(change) {
  const buttons = () => [...items.querySelectorAll("button")];
  const name = (button) => idOf(button.closest("#items > *")) + " " + (button.id || button.value);
  const place = (button) => {
    const box = button.getBoundingClientRect();
    return Math.round(box.x) + " " + Math.round(box.y);
  };
  const before = new Map(buttons().map((button) => [name(button), place(button)]));
  const unarmed = new Set([...items.querySelectorAll(".unarmed")].map(name));
  change();
  for (const button of buttons()) {
    const replacedWhileUnarmed = unarmed.has(name(button)) && !button.matches(".unarmed");
    if (before.get(name(button)) !== place(button) || replacedWhileUnarmed) disarm(button);
  }
}

function disarm(button) {
  const since = travelled;
  const arm = () => {
    // It came to a mouse that has not moved, so nobody has aimed at it yet.
    if (travelled === since && button.matches(":hover") && matchMedia("(hover: hover)").matches) {
      arming.set(button, setTimeout(arm, 100));
    } else {
      button.classList.remove("unarmed");
    }
  };
  button.classList.add("unarmed");
  clearTimeout(arming.get(button));
  arming.set(button, setTimeout(arm, ARMING));
}

// Focus goes to the same control or else to the card, and never to another button.
function replace(old, fresh) {
  const focused = old.contains(document.activeElement) && document.activeElement;
  const card = old.closest(".card");
  old.replaceWith(fresh);
  if (!focused) return;
  const twin = focused.id ? byId(focused.id) : [...fresh.querySelectorAll("button")].find((b) => b.value === focused.value);
  (twin ?? card ?? items).focus({ preventScroll: true });
}

function update(item, fresh) {
  if (sources.get(item) === source(fresh)) return;
  if (!item.matches(".card")) return replace(item, remember(fresh.cloneNode(true)));
  sources.set(item, source(fresh));
  if (resting) item.style.minHeight = item.getBoundingClientRect().height + "px";
  item.className = fresh.className;
  item.setAttribute("aria-label", fresh.getAttribute("aria-label"));
  if (!fresh.hasAttribute("data-leaving")) {
    delete item.dataset.leaving;
  } else {
    item.dataset.leaving = Date.now() + LINGER;
    setTimeout(refresh, LINGER + 50);
  }
  for (const part of fresh.querySelectorAll("[data-part]")) {
    const old = item.querySelector(`[data-part="${part.dataset.part}"]`);
    if (sources.get(old) !== source(part)) replace(old, remember(part.cloneNode(true)));
  }
  // An empty box goes with its question. One with text in it stays, and names the question that it answers.
  const box = item.querySelector(".prompt[data-question]");
  const question = item.querySelector(".actions [data-question]")?.dataset.question;
  if (box && box.dataset.question !== question && !textOf(box).value) removePrompt(box);
}

const textOf = (prompt) => prompt.querySelector("textarea");

const inUse = (item) =>
  item.matches(".card") && (item.contains(document.activeElement) || Boolean(item.querySelector("textarea")?.value));

function arrange(wanted) {
  const ids = new Set(wanted.map(idOf));
  for (const item of [...items.children]) {
    item.style.minHeight = "";
    if (ids.has(idOf(item)) || inUse(item)) continue;
    if (item.contains(document.activeElement)) items.focus({ preventScroll: true });
    item.remove();
  }
  let next = items.firstElementChild;
  for (const fresh of wanted) {
    const item = byId(idOf(fresh)) ?? remember(fresh.cloneNode(true));
    // Moving an element takes its focus, so the others move around it.
    if (item === next || item.contains(document.activeElement)) next = item.nextElementSibling;
    else items.insertBefore(item, next);
  }
}

function show(page) {
  const wanted = [...page.getElementById("items").children];
  document.title = page.title;
  byId("count").textContent = page.getElementById("count").textContent;
  for (const name of ["aria-checked", "value"]) byId("away").setAttribute(name, page.getElementById("away").getAttribute(name));
  if (reply) reply.hidden = page.getElementById("reply").hidden && !reply.elements.text.value;
  // Whoever has scrolled to the end of a conversation stays there.
  const following = reply && !resting && scrollY > 0 && scrollY + innerHeight >= document.documentElement.scrollHeight - 8;
  steadily(() => {
    for (const fresh of wanted) if (byId(idOf(fresh))) update(byId(idOf(fresh)), fresh);
    if (!resting) arrange(wanted);
    if (following) scrollToNewest();
  });
  held = resting ? page : null;
  byId("held").hidden = !wanted.some((fresh) => fresh.matches(".card, .entry") && !byId(idOf(fresh)));
}

const scrollToNewest = () => scrollTo(0, reply ? document.documentElement.scrollHeight : 0);

function rest(on) {
  const left = resting && !on;
  resting = on;
  if (left && held) show(held);
  if (left && items.querySelector("[data-leaving]")) refresh();
}

function address() {
  const url = new URL(items.dataset.self, location.href);
  let section = "waiting";
  for (const item of "keeps" in items.dataset ? items.children : []) {
    if (idOf(item) === "deferred") section = "deferred";
    const done = Number(item.dataset.leaving) < Date.now() && !inUse(item) && !resting;
    if (item.matches(".card") && !done) url.searchParams.append(section, idOf(item));
  }
  return url;
}

// A form that ends what its page shows must be left to go where it leads.
let posting = false;
addEventListener("submit", (event) => (posting = !event.defaultPrevented));
addEventListener("pageshow", () => (posting = false));

// One read at a time, so that an older page never replaces a newer one.
let reading = false;
let stale = false;
async function refresh() {
  stale = true;
  if (reading) return;
  reading = true;
  try {
    while (stale) {
      stale = false;
      const response = await fetch(address());
      if (response.status === 401 || response.status === 404) return posting || location.assign(items.dataset.self);
      if (!response.ok) throw new Error(response.statusText);
      show(parse(await response.text()));
      byId("offline").hidden = true;
      if (stale) await new Promise((resume) => setTimeout(resume, BREATHER));
    }
  } catch {
    reconnect();
  } finally {
    reading = false;
  }
}

let stream, retry;
let failures = 0;
function listen() {
  clearTimeout(retry);
  stream?.close();
  // A browser has six connections to a host, for all of its tabs together.
  if (document.hidden) return;
  stream = new EventSource("/live");
  stream.onmessage = () => {
    failures = 0;
    refresh();
  };
  // Reading the page tells an ended session from a gateway that is down.
  stream.onerror = () => {
    reconnect();
    refresh();
  };
}

function reconnect() {
  stream?.close();
  byId("offline").hidden = ++failures < 3;
  clearTimeout(retry);
  retry = setTimeout(listen, Math.min(500 * failures, 10000));
}

let fading;
function say(text, refused) {
  const toast = byId("toast");
  toast.textContent = text;
  toast.classList.toggle("refused", Boolean(refused));
  clearTimeout(fading);
  if (text && !refused) fading = setTimeout(say, LINGER, "");
}

function removePrompt(prompt) {
  if (prompt.contains(document.activeElement)) prompt.closest(".card").focus({ preventScroll: true });
  prompt.remove();
}

const closePrompt = (prompt) => steadily(() => removePrompt(prompt));

function openPrompt(card, html) {
  const open = card.querySelector(".prompt");
  const asking = parse(html).querySelector(".prompt");
  if (open?.dataset.question && open.dataset.question === asking.dataset.question) return;
  textOf(asking).value = open ? textOf(open).value : "";
  steadily(() => (open ? open.replaceWith(asking) : card.append(asking)));
  textOf(asking).focus();
}

async function post(form, body) {
  const response = await fetch(form.getAttribute("action"), { method: "POST", body, headers: { Accept: "application/json" } });
  const answer = await response.json();
  say(answer.text, answer.refused);
  return answer;
}

async function steer(event) {
  event.preventDefault();
  if (reply.hasAttribute("aria-busy")) return;
  const box = reply.elements.text;
  const sent = box.value;
  reply.setAttribute("aria-busy", "true");
  try {
    const answer = await post(reply, new URLSearchParams(new FormData(reply)));
    // More may have been typed meanwhile.
    if (!answer.refused && box.value.startsWith(sent)) box.value = box.value.slice(sent.length);
    steadily(scrollToNewest);
  } catch {
    say("The gateway did not answer. If your message arrived, the conversation will show it once the gateway is back.", true);
  }
  reply.removeAttribute("aria-busy");
  refresh();
}

async function submit(event) {
  const form = event.target;
  if (!form.matches("[data-acts]")) return;
  event.preventDefault();
  const card = form.closest(".card");
  if (card.hasAttribute("aria-busy")) return;
  const body = new URLSearchParams(new FormData(form));
  if (event.submitter?.name) body.set(event.submitter.name, event.submitter.value);
  card.setAttribute("aria-busy", "true");
  try {
    const answer = await post(form, body);
    const prompt = card.querySelector(".prompt");
    if (answer.prompt) {
      openPrompt(card, answer.prompt);
    } else if (prompt && (answer.saved || !answer.refused) && (textOf(prompt).form === form || !textOf(prompt).value)) {
      closePrompt(prompt);
    }
    if (answer.next) location.assign(answer.next);
  } catch {
    say("The gateway did not answer, so that may not have gone through. The card will say once it is back.", true);
  }
  card.removeAttribute("aria-busy");
  refresh();
}

function start() {
  [...items.children].forEach(remember);
  items.addEventListener("submit", submit);
  reply?.addEventListener("submit", steer);
  reply?.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) reply.requestSubmit();
  });
  // A key press has no detail, and goes to the focused button wherever that is.
  let pressedUnarmed = false;
  items.addEventListener("click", (event) => {
    if (event.detail > 0 && (pressedUnarmed || event.target.closest(".unarmed"))) {
      event.preventDefault();
      say("That button had just moved, so the tap was ignored. Check the card and tap again.", true);
    } else if (event.target.closest("[data-cancel]")) {
      event.preventDefault();
      closePrompt(event.target.closest(".prompt"));
    }
    pressedUnarmed = false;
  });
  items.addEventListener("keydown", (event) => {
    const prompt = event.target.closest(".prompt");
    if (!prompt) return;
    if (event.key === "Escape" && !textOf(prompt).value) closePrompt(prompt);
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) prompt.querySelector("button").click();
  });

  let lifting;
  const onCard = (event) => Boolean(event.target.closest?.(".card"));
  addEventListener("pointermove", (event) => {
    if (event.pointerType === "touch") return;
    if (event.movementX || event.movementY) travelled++;
    // The gap between two cards is on the way from one to the other.
    rest(onCard(event) || (resting && (event.target === items || event.target === byId("held"))));
  });
  addEventListener("pointerdown", (event) => {
    pressedUnarmed = Boolean(event.target.closest?.(".unarmed"));
    clearTimeout(lifting);
    if (onCard(event)) rest(true);
  });
  for (const type of ["pointerup", "pointercancel"]) {
    addEventListener(type, (event) => {
      if (event.pointerType === "touch") lifting = setTimeout(rest, ARMING, false);
    });
  }
  document.documentElement.addEventListener("pointerleave", (event) => event.pointerType === "touch" || rest(false));
  byId("held").addEventListener("click", () => {
    rest(false);
    steadily(scrollToNewest);
  });
  byId("toast").addEventListener("click", () => say(""));
  document.addEventListener("visibilitychange", () => {
    rest(false);
    listen();
  });
  listen();
}

if (byId("zone")) byId("zone").value = Intl.DateTimeFormat().resolvedOptions().timeZone ?? "";
if (items) start();
