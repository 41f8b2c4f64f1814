// The server writes every page. This script draws its figures, and keeps it up to date.

// An open page rests this many times as long as its last update took, to leave the daemon its cores.
const REST = 40;
const BEAT = 2000;

const $ = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const LIVE = "[data-live], #cards > [id]";

// What the server sent for each live part, before any drawing.
const sent = new Map(all(LIVE).map((part) => [part.id, part.outerHTML]));
const charts = new Map();

async function draw(figure, room = figure) {
  try {
    await import("/vega.js");
    const spec = JSON.parse(figure.dataset.spec);
    if (spec.width === "container") {
      spec.width = room.clientWidth;
      spec.config.axis.labelLimit = 0.42 * spec.width;
    }
    const tooltip = { disableDefaultStyle: true };
    const options = { actions: false, defaultStyle: false, renderer: "svg", ast: true, tooltip };
    const chart = await vegaEmbed(figure, spec, options);
    chart.view.addEventListener("click", (_, item) => {
      const id = item?.datum?.individual;
      if (id && figure.dataset.link) location.assign(`${figure.dataset.link}&id=${id}`);
    });
    charts.get(figure)?.finalize();
    charts.set(figure, chart);
  } catch (error) {
    figure.textContent = `This figure could not be drawn (${error.message}). Reload the page.`;
  }
  figure.dataset.drawn = "";
}

const drawAll = (selector) => Promise.all(all(selector).map((figure) => draw(figure)));

// Put a new part in the place of an old one, with what the reader had opened, ticked or scrolled.
function replace(old, fresh) {
  const keep = { details: ["open"], "input[id]": ["checked"], ".scroll, pre": ["scrollTop", "scrollLeft"] };
  const twin = (selector, item) =>
    item.id ? document.getElementById(item.id) : all(selector, fresh)[all(selector, old).indexOf(item)];
  const focused = old.contains(document.activeElement) && document.activeElement;
  const kept = Object.entries(keep).flatMap(([selector, keys]) =>
    all(selector, old).flatMap((item) => keys.map((key) => [selector, item, key, item[key]])),
  );
  old.replaceWith(fresh);
  for (const [selector, item, key, value] of kept) Object.assign(twin(selector, item) ?? {}, { [key]: value });
  if (focused) twin(focused.tagName, focused)?.focus({ preventScroll: true });
}

async function update(brief) {
  const response = await fetch(location.href, { headers: brief ? { "Evod-Brief": "1" } : {} });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (response.status === 403) throw new Error("evod ui was restarted. Open the new address that it printed.");
  const reason = $("#reason", page)?.textContent;
  if (reason || !response.ok) throw new Error(reason ?? response.statusText);
  const ids = (within) => all("#cards > *", within).map((part) => part.id).join();
  const hasNewCards = $("#cards", page) && ids(page) !== ids(document);
  for (const fresh of all(LIVE, page)) {
    const old = document.getElementById(fresh.id);
    const isNew = sent.get(fresh.id) !== fresh.outerHTML;
    sent.set(fresh.id, fresh.outerHTML);
    if (!old || !isNew || (hasNewCards && fresh.closest("#cards"))) continue;
    // Figures are drawn before they are shown, so that nothing flickers.
    const rooms = all("figure", old);
    await Promise.all(all("figure", document.adoptNode(fresh)).map((one, n) => draw(one, rooms[n] ?? old)));
    while (old.matches(":active")) await sleep(100); // Else a click that is under way would be lost.
    replace(old, fresh);
  }
  if (hasNewCards) replace($("#cards"), $("#cards", page));
  await drawAll("figure:not([data-drawn])");
  for (const [figure, chart] of charts) if (!figure.isConnected && charts.delete(figure)) chart.finalize();
  return page.body.dataset.state;
}

async function follow(cost) {
  let shown = document.body.dataset.state;
  let due = performance.now() + REST * cost;
  for (let pause = BEAT; ; ) {
    await sleep(pause);
    if (document.hidden) continue;
    try {
      const started = performance.now();
      const state = await update(true);
      const asked = performance.now();
      pause = Math.min(Math.max(BEAT, REST * (asked - started)), 3 * BEAT);
      // While it runs, the state always moves on. Once it rests, the last change is shown at once.
      if (state !== shown && (asked > due || state.startsWith("still"))) {
        shown = await update(false);
        due = performance.now() + Math.min(REST * (performance.now() - asked), 60000);
      }
      $("#notice").hidden = true;
    } catch (error) {
      const lost = "Cannot reach evod ui, so this page is out of date. Start it again, and open its new address.";
      $("#notice").textContent = error instanceof TypeError ? lost : error.message;
      $("#notice").hidden = false;
    }
  }
}

// The token is now in a cookie, so the address can be shared without it.
const address = new URL(location);
if (address.searchParams.has("token")) {
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

addEventListener("keydown", ({ key, ctrlKey, metaKey, target }) => {
  if (key === "Enter" && (ctrlKey || metaKey)) target.form?.requestSubmit();
});

const busy = (is) => document.body.setAttribute("aria-busy", is);
addEventListener("pageshow", () => busy(false));
globalThis.navigation?.addEventListener("navigate", ({ destination }) =>
  busy(!destination.sameDocument && !/\/download|\.csv/.test(new URL(destination.url).pathname)),
);

let width = innerWidth;
addEventListener("resize", async () => {
  const now = innerWidth;
  await sleep(150);
  if (now !== innerWidth || now === width) return;
  width = now;
  drawAll("figure.chart");
});

await drawAll("figure");
if (!$("[data-still]")) follow(Math.min(performance.now(), 1500));
