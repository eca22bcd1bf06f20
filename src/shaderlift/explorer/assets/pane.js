// A listing of any length. Only the lines in view exist as elements.
//
// A pane and the graph are both views: they have `count` items, each with `linksOf` it, and show two marks.
// A mark is { view, index, addresses }: the item that was pointed at or selected, and its guest addresses.

const LINE_HEIGHT = 18;
const SPARE_LINES = 20;
const TICK_STEPS = 200;

/** For each guest address, the lines that it links to. */
function linesByAddress(listing) {
  if (!listing.byAddress) {
    listing.byAddress = new Map();
    listing.links.forEach((addresses, index) => {
      for (const address of addresses) {
        if (!listing.byAddress.get(address)?.push(index)) listing.byAddress.set(address, [index]);
      }
    });
  }
  return listing.byAddress;
}

class Pane {
  constructor(section, { onPoint, onSelect }) {
    this.section = section;
    this.name = section.dataset.name;
    this.sheet = html("div", { class: "sheet" });
    this.message = html("p", { class: "message" });
    this.ticks = html("div", { class: "ticks" });
    this.element = html("div", { class: "scroller", tabindex: 0, role: "listbox", "aria-label": this.name });
    this.element.append(this.sheet);
    section.append(this.message, this.element, this.ticks);
    this.rows = new Map();
    this.show(null);

    const indexAt = (event) => Number(event.target.closest(".line")?.dataset.index ?? -1);
    this.element.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.draw()).observe(this.element);
    this.element.addEventListener("pointermove", (event) => onPoint(this, indexAt(event)));
    this.element.addEventListener("pointerleave", () => onPoint(this, -1));
    this.element.addEventListener("pointerover", (event) => this.echo(event.target));
    this.element.addEventListener("pointerout", () => this.echo(this.element));
    this.element.addEventListener("click", (event) => onSelect(this, indexAt(event)));
  }

  /** `margin` is "address" or "number". Lines that `before` lacks are marked as changed. */
  show(listing, { language, margin, before, message = "", refused = false } = {}) {
    this.listing = listing ?? { lines: [], links: [] };
    this.count = this.listing.lines.length;
    this.language = language;
    this.margin = margin;
    this.unchanged = before && new Set(before.lines.map((line) => line.trim()));
    this.lit = { pointed: [], selected: [] };
    this.cursor = -1;
    this.message.textContent = message;
    this.message.hidden = !message;
    this.message.classList.toggle("refusal", refused);

    const widest = (lengths) => lengths.reduce((a, b) => Math.max(a, b), 4);
    const marginWidth = widest(this.listing.lines.map((_, index) => this.marginOf(index).length)) + 3;
    this.sheet.style.setProperty("--margin", `${marginWidth}ch`);
    this.sheet.style.width = `${marginWidth + widest(this.listing.lines.map((line) => line.length)) + 2}ch`;
    this.sheet.style.height = `${(this.count + 1) * LINE_HEIGHT}px`;
    this.sheet.replaceChildren();
    this.ticks.replaceChildren();
    this.rows.clear();
    this.draw();
  }

  linksOf(index) {
    return this.listing.links[index];
  }

  marginOf(index) {
    if (this.margin === "number") return String(index + 1);
    return this.linksOf(index).length === 1 ? hex(this.linksOf(index)[0]) : "";
  }

  get pageLength() {
    return Math.floor(this.element.clientHeight / LINE_HEIGHT);
  }

  get firstInView() {
    return Math.ceil(this.element.scrollTop / LINE_HEIGHT);
  }

  /** `kind` is "pointed" or "selected". */
  mark(kind, mark) {
    const byAddress = linesByAddress(this.listing);
    const lines = new Set(mark?.addresses.flatMap((address) => byAddress.get(address) ?? []));
    if (mark?.view === this) lines.add(mark.index);
    if (mark?.block?.listing === this.listing) {
      lines.clear();
      for (let index = mark.block.first; index < mark.block.end; index++) lines.add(index);
    }
    this.lit[kind] = [...lines].sort((a, b) => a - b);
    if (kind === "selected") this.cursor = mark?.view === this ? mark.index : -1;

    const ticks = Object.entries(this.lit).flatMap(([name, indices]) => {
      const steps = new Set(indices.map((index) => Math.floor((index / this.count) * TICK_STEPS)));
      return [...steps].map((step) => html("i", { class: name, style: `top: ${(100 * step) / TICK_STEPS}%` }));
    });
    this.ticks.replaceChildren(...(this.count > this.pageLength ? ticks : []));
    this.draw();
  }

  /** How far below the top of the view an item lies. */
  heightOf(index) {
    return index * LINE_HEIGHT - this.element.scrollTop;
  }

  isInView(index) {
    return this.heightOf(index) >= 0 && this.heightOf(index + 1) <= this.element.clientHeight;
  }

  /** Scrolls to a height in the view; by default as little as shows the line with two more around it. */
  reveal(index, height = this.heightOf(index)) {
    const lowest = this.element.clientHeight - 3 * LINE_HEIGHT;
    this.element.scrollTop = index * LINE_HEIGHT - clamp(height, Math.min(2 * LINE_HEIGHT, lowest), lowest);
    this.draw();
  }

  /** The next line in a direction that has the text, or the address that the text spells; or -1. */
  find(text, from, step) {
    const wanted = text.toLowerCase();
    const address = /^@(0x)?[\da-f]+$/.test(wanted) ? parseInt(wanted.slice(1), 16) : -1;
    for (let tried = 0; tried < this.count; tried++) {
      const index = (from + step * tried + 2 * this.count) % this.count;
      if (this.linksOf(index).includes(address)) return index;
      if (this.listing.lines[index].toLowerCase().includes(wanted)) return index;
    }
    return -1;
  }

  /** Outlines each mention of the name under the pointer. */
  echo(target) {
    const name = target.matches(".variable, .label") ? target.textContent : null;
    for (const each of this.sheet.querySelectorAll(".variable, .label")) {
      each.classList.toggle("echo", each.textContent === name);
    }
  }

  /** Rows that stay in view are kept, and in order, so that text can be selected across them. */
  draw() {
    const first = Math.max(this.firstInView - SPARE_LINES, 0);
    const end = Math.min(this.firstInView + this.pageLength + SPARE_LINES, this.count);
    for (const [index, row] of this.rows) {
      if (index < first || index >= end) {
        row.remove();
        this.rows.delete(index);
      }
    }
    const pointed = new Set(this.lit.pointed);
    const selected = new Set(this.lit.selected);
    for (let index = end - 1; index >= first; index--) {
      if (!this.rows.has(index)) {
        this.rows.set(index, this.sheet.insertBefore(this.row(index), this.rows.get(index + 1) ?? null));
      }
      const row = this.rows.get(index);
      row.classList.toggle("pointed", pointed.has(index));
      row.classList.toggle("selected", selected.has(index));
      row.classList.toggle("cursor", index === this.cursor);
      row.ariaSelected = selected.has(index);
    }
    this.element.setAttribute("aria-activedescendant", this.rows.get(this.cursor)?.id ?? "");
  }

  row(index) {
    const line = this.listing.lines[index];
    const attributes = {
      id: `${this.section.id}-${index}`,
      class: this.unchanged?.has(line.trim()) === false ? "line changed" : "line",
      role: "option",
      style: `top: ${index * LINE_HEIGHT}px`,
      "data-index": index,
      "data-margin": this.marginOf(index),
    };
    return html("div", attributes, coloured(line, this.language));
  }
}
