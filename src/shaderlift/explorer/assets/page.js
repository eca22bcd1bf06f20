// What is in view, and what the pointer, the controls and the keys do to it.

const FOLLOW_DELAY = 150; // milliseconds for which the pointer rests before the other views scroll to it
const HINT = "Point at a line to see where it came from and what it became. Click to keep it. Press ? for keys.";

const handlers = { onPoint: point, onSelect: select };
const [guest, ir, code] = ["guest", "ir", "code"].map((id) => new Pane(byId(id), handlers));
const graph = new Graph(byId("graph"), handlers);
const panes = [guest, ir, code];
const views = [...panes, graph];
const packedShaders = [...document.querySelectorAll("script[data-name]")];

const state = { shader: null, target: 0, step: Infinity, view: guest, pointed: null, selected: null };
let followTimer;

const translation = () => state.shader.translations[state.target];
const listingAfter = (step) => state.shader.listings[translation().steps[step]?.[1]];
const say = (text) => (byId("status").textContent = text);

// What is in view

async function showShader(index) {
  const bytes = Uint8Array.from(atob(packedShaders[index].textContent), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const shader = await new Response(stream).json();
  if (index !== byId("shader").selectedIndex) return;
  Object.assign(state, { shader, step: Infinity, pointed: null, selected: null });

  const { arch, listings, translations } = shader;
  const message = listings[0].lines.length ? "" : "This input has no machine code.";
  byId("arch").textContent = { maxwell: "Maxwell", gcn: "GCN" }[arch];
  guest.show(listings[0], { language: arch, margin: "address", message });
  byId("targets").replaceChildren(
    ...translations.map(({ name, error }, at) =>
      button(name, () => showTarget(at), { class: error ? "refused" : "", title: `${name} (${at + 1})` }),
    ),
  );
  for (const view of views) view.element.scrollTo(0, 0);
  showTarget(state.target);
  document.body.dataset.shown = index;
}

function showTarget(target) {
  state.target = target;
  const { language, code: place, error, error_address: address, facts, steps } = translation();
  [...byId("targets").children].forEach((each, at) => (each.ariaPressed = at === target));
  const message = error ? `Refused: ${error}` : "";
  code.show(state.shader.listings[place], { language, margin: "number", message, refused: true });
  const assumptionsFirst = facts.toSorted(([a], [b]) => (b === "assumes") - (a === "assumes"));
  byId("facts").replaceChildren(
    ...assumptionsFirst.flatMap(([label, text]) => [
      html("dt", { class: label === "assumes" ? label : "" }, [label]),
      html("dd", {}, [text]),
    ]),
  );
  byId("pass").replaceChildren(...steps.map((_, step) => passOption(step)));
  showStep(state.step, [code]);
  if (address !== null && !state.selected) selectFound(guest, guest.find(`@${hex(address)}`, 0, 1));
}

function passOption(step) {
  const [name] = translation().steps[step];
  const [before, after] = [step - 1, step].map(listingAfter);
  const option = html("option", {}, [name]);
  option.disabled = before === after;
  if (!option.disabled) option.append(` · ${plural(after.lines.length, "line")}`);
  return option;
}

/** Shows the last pass up to `wanted` that changed anything. */
function showStep(wanted, renewed = []) {
  const changing = [...byId("pass").options].filter((option) => !option.disabled).map((option) => option.index);
  const step = changing.findLast((each) => each <= wanted) ?? -1;
  state.step = step === changing.at(-1) ? Infinity : step;
  byId("pass").selectedIndex = step;
  byId("earlier").disabled = step <= 0;
  byId("later").disabled = step < 0 || step === changing.at(-1);

  const listing = listingAfter(step);
  const message = listing ? "" : "The code could not be lifted.";
  ir.show(listing, { language: "ir", margin: "address", before: listingAfter(step - 1), message });
  graph.show(listing);
  byId("block-count").textContent = plural(graph.count, "block");

  // The selection outlives its line or block, as guest addresses.
  if ([ir, graph, ...renewed].includes(state.selected?.view)) state.selected = { addresses: state.selected.addresses };
  setMark("pointed", null);
  setMark("selected", state.selected);
  follow("selected");
}

function stepBy(direction) {
  const { options, selectedIndex } = byId("pass");
  let step = selectedIndex + direction;
  while (options[step]?.disabled) step += direction;
  if (options[step]) showStep(step);
}

// Marks

function markOf(view, index) {
  return index < 0 ? null : { view, index, addresses: view.linksOf(index), block: view.blocks?.[index] };
}

function setMark(kind, mark) {
  state[kind] = mark;
  for (const view of views) view.mark(kind, mark);
  describe(state.pointed ? "pointed" : "selected");
}

function describe(kind) {
  const addresses = state[kind]?.addresses;
  if (!addresses) return say(HINT);
  if (!addresses.length) return say("No guest instruction lies behind this.");
  const [instructions, lifted, emitted] = panes.map((pane) => pane.lit[kind]);
  const source =
    instructions.length === 1
      ? `${hex(guest.linksOf(instructions[0])[0])}  ${guest.listing.lines[instructions[0]]}`
      : plural(addresses.length, "guest instruction");
  const result = `${plural(lifted.length, "line")} of IR  →  ${plural(emitted.length, "line")} of ${translation().name}`;
  say(`${source}  →  ${lifted.length + emitted.length ? result : "no line of its own: a copy, a jump, folded or unused"}`);
}

/** Brings the linked lines of the other views level with the marked one, unless some are in view. */
function follow(kind) {
  const mark = state[kind];
  for (const view of views) {
    const lit = view.lit[kind];
    if (view !== mark?.view && lit.length && !lit.some((index) => view.isInView(index))) {
      view.reveal(lit[0], mark.view?.heightOf(mark.index) ?? view.element.clientHeight / 3);
    }
  }
}

function point(view, index) {
  if (state.pointed ? state.pointed.view === view && state.pointed.index === index : index < 0) return;
  setMark("pointed", markOf(view, index));
  clearTimeout(followTimer);
  followTimer = setTimeout(() => state.selected || follow("pointed"), FOLLOW_DELAY);
}

function select(view, index) {
  setMark("pointed", null);
  setMark("selected", markOf(view, index));
  follow("selected");
}

function moveTo(view, index, height) {
  if (!view.count) return;
  index = clamp(index, 0, view.count - 1);
  view.reveal(index, height);
  select(view, index);
}

function selectFound(pane, index) {
  if (index >= 0) moveTo(pane, index, pane.isInView(index) ? undefined : pane.element.clientHeight / 3);
}

// Commands

/** Where the keys go on from: the cursor, or else the first linked line in view, or else the top. */
function placeIn(view) {
  const lit = view.lit.selected;
  return view.cursor >= 0 ? view.cursor : (lit.find((index) => view.isInView(index)) ?? lit[0] ?? view.firstInView);
}

function moveBy(distance) {
  const { view } = state;
  moveTo(view, placeIn(view) + (view.lit.selected.length ? distance : 0));
}

/** Moves the cursor, but keeps the selected addresses even if the line has others too. */
function moveAlongLink(view, index) {
  if (view === graph) return moveTo(view, index);
  view.reveal(index);
  setMark("selected", { view, index, addresses: state.selected.addresses });
}

function changeView(direction) {
  const shown = views.filter((view) => !view.section.hidden);
  const view = shown[shown.indexOf(state.view) + direction];
  view?.element.focus();
  if (view?.lit.selected.length) moveAlongLink(view, placeIn(view));
}

function nextLinked(direction) {
  const { view } = state;
  const lit = view.lit.selected;
  if (lit.length) moveAlongLink(view, lit.at((lit.indexOf(placeIn(view)) + direction) % lit.length));
}

/** A `direction` of 0 stays on the selected line if that matches. */
function find(direction) {
  const pane = state.view === graph ? ir : state.view;
  const text = byId("search").value.trim();
  const index = text ? pane.find(text, placeIn(pane) + direction, direction || 1) : -1;
  byId("search").classList.toggle("missing", text !== "" && index < 0);
  if (text && index < 0) say(`Not found in the ${pane.name} pane.`);
  selectFound(pane, index);
}

function copy(pane) {
  navigator.clipboard.writeText(`${pane.listing.lines.join("\n")}\n`).then(
    () => say(`Copied ${plural(pane.count, "line")}.`),
    (error) => say(`Not copied: ${error.message}`),
  );
}

function toggleTheme() {
  const root = document.documentElement.dataset;
  const isDark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.theme = isDark ? "light" : "dark";
}

const KEYS = [
  ["ArrowDown j", () => moveBy(1)],
  ["ArrowUp k", () => moveBy(-1)],
  ["PageDown", () => moveBy(state.view.pageLength - 1)],
  ["PageUp", () => moveBy(1 - state.view.pageLength)],
  ["Home", () => moveTo(state.view, 0)],
  ["End", () => moveTo(state.view, Infinity)],
  ["ArrowRight l", (event) => (event.shiftKey ? state.view.element.scrollBy(80, 0) : changeView(1))],
  ["ArrowLeft h", (event) => (event.shiftKey ? state.view.element.scrollBy(-80, 0) : changeView(-1))],
  [".", () => nextLinked(1)],
  [",", () => nextLinked(-1)],
  ["[", () => stepBy(-1)],
  ["]", () => stepBy(1)],
  ["1 2 3 4", (event) => showTarget(event.key - 1)],
  ["/", () => (byId("search").focus(), byId("search").select())],
  ["n", () => find(1)],
  ["N", () => find(-1)],
  ["c", () => copy(state.view === graph ? ir : state.view)],
  ["+ =", () => graph.zoom(1.25)],
  ["-", () => graph.zoom(0.8)],
  ["t", toggleTheme],
  ["?", () => byId("help").showModal()],
  ["Escape", () => select(state.view, -1)],
];

function onKey(event) {
  // AltGr, with which many keyboards type brackets, reads as Control and Alt together.
  const isShortcut = event.metaKey || (event.ctrlKey && !event.altKey) || (event.altKey && event.key.length > 1);
  const isTaken = event.target.closest("input, select, dialog") || (event.target.id === "facts" && event.key.length > 1);
  const [, command] = KEYS.find(([keys]) => keys.split(" ").includes(event.key)) ?? [];
  if (!command || isShortcut || isTaken || !state.shader) return;
  event.preventDefault();
  command(event);
}

function onSearchKey(event) {
  if (event.key !== "Enter" && event.key !== "Escape") return;
  event.preventDefault();
  event.stopPropagation();
  state.view.element.focus();
}

// Wiring

for (const view of views) {
  view.element.addEventListener("focus", () => (state.view = view));
  const toggle = () => (element.ariaPressed = !view.section.toggleAttribute("hidden"));
  const element = button(view.section.dataset.name, toggle, { "aria-pressed": true, title: "Show or hide" });
  byId("toggles").append(element);
  if (view !== guest) view.section.before(splitter());
}
for (const pane of panes) {
  pane.section.querySelector(".bar").append(button("Copy", () => copy(pane), { class: "copy", title: "Copy (c)" }));
}
byId("shader").append(...packedShaders.map((packed) => html("option", {}, [packed.dataset.name])));
byId("shader").addEventListener("change", (event) => showShader(event.target.selectedIndex));
byId("pass").addEventListener("change", (event) => showStep(event.target.selectedIndex));
byId("earlier").addEventListener("click", () => stepBy(-1));
byId("later").addEventListener("click", () => stepBy(1));
byId("zoom-in").addEventListener("click", () => graph.zoom(1.25));
byId("zoom-out").addEventListener("click", () => graph.zoom(0.8));
byId("theme").addEventListener("click", toggleTheme);
byId("help-button").addEventListener("click", () => byId("help").showModal());
byId("search").addEventListener("input", () => find(0));
byId("search").addEventListener("keydown", onSearchKey);
document.addEventListener("keydown", onKey);

guest.element.focus();
showShader(0);
