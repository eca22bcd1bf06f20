// The control-flow graph of the IR in view, as a picture. It is a view like a pane, and likewise makes
// elements only for the rows that can be seen.

const NODE = { width: 76, height: 32 };
const GAP = { x: 14, y: 26, track: 9, edge: 16 };
const ROW_HEIGHT = NODE.height + GAP.y;
const SPARE_ROWS = 8;

class Graph {
  constructor(element, { onPoint, onSelect }) {
    this.element = element;
    this.section = element.closest("aside");
    this.picture = element.querySelector("svg");
    this.pageLength = 10;
    this.show(null);

    const indexAt = (event) => Number(event.target.closest(".node")?.dataset.index ?? -1);
    element.addEventListener("scroll", () => this.draw());
    element.addEventListener("pointermove", (event) => onPoint(this, indexAt(event)));
    element.addEventListener("pointerleave", () => onPoint(this, -1));
    element.addEventListener("pointerdown", (event) => onSelect(this, indexAt(event)));
    new ResizeObserver(() => this.resize()).observe(element, { box: "border-box" });
  }

  show(listing) {
    const nodes = listing?.nodes ?? [];
    const { places, rows, columns, tracks } = layOut(nodes.map((node) => node.successors));
    this.listing = listing;
    this.blocks = nodes.map((node, index) => ({ listing, ...node, ...places[index] }));
    this.count = nodes.length;
    this.lit = { pointed: [], selected: [] };
    this.cursor = -1;
    this.left = GAP.edge + tracks * GAP.track;
    this.size = { width: this.x(columns - 1) + NODE.width / 2 + GAP.edge, height: this.y(rows) };
    this.resize();
  }

  /** The middle of a column, and the top of a row. */
  x(column) {
    return this.left + column * (NODE.width + GAP.x) + NODE.width / 2;
  }

  y(row) {
    return GAP.y + row * ROW_HEIGHT;
  }

  /** Until someone zooms, a graph fits the width for as long as it stays legible. */
  resize() {
    const { width, height } = this.size;
    this.scale = this.chosenScale ?? clamp((this.element.offsetWidth - 12) / width, 0.7, 1);
    filled(this.picture, { viewBox: `0 0 ${width} ${height}`, width: width * this.scale, height: height * this.scale });
    this.draw();
  }

  zoom(factor) {
    const { element, scale } = this;
    const middle = element.scrollTop + element.clientHeight / 2;
    this.chosenScale = clamp(scale * factor, 0.1, 2.5);
    this.resize();
    element.scrollTop = (middle * this.scale) / scale - element.clientHeight / 2;
  }

  linksOf(index) {
    return this.blocks[index].addresses;
  }

  /** A line of the IR lights up its own block, and any other line the blocks that it went into. */
  mark(kind, mark) {
    const isOfIr = mark?.view && mark.view.listing === this.listing;
    const addresses = new Set(mark?.addresses);
    const isLit = (block, index) => {
      if (mark?.view === this) return index === mark.index;
      if (isOfIr) return block.first <= mark.index && mark.index < block.end;
      return block.addresses.some((address) => addresses.has(address));
    };
    this.lit[kind] = [...this.blocks.keys()].filter((index) => isLit(this.blocks[index], index));
    if (kind === "selected") this.cursor = mark?.view === this ? mark.index : -1;
    this.draw();
  }

  get firstInView() {
    return Math.max(this.blocks.findIndex((_, index) => this.isInView(index)), 0);
  }

  /** How far below the top of the view a block lies. */
  heightOf(index) {
    return this.y(this.blocks[index].row) * this.scale - this.element.scrollTop;
  }

  offsetOf(index) {
    return this.x(this.blocks[index].column) * this.scale - this.element.scrollLeft;
  }

  isInView(index) {
    const [x, y] = [this.offsetOf(index), this.heightOf(index)];
    const [half, height] = [(NODE.width * this.scale) / 2, NODE.height * this.scale];
    return x >= half && x + half <= this.element.clientWidth && y >= 0 && y + height <= this.element.clientHeight;
  }

  reveal(index) {
    if (this.isInView(index)) return;
    const { clientWidth, clientHeight } = this.element;
    this.element.scrollBy(this.offsetOf(index) - clientWidth / 2, this.heightOf(index) - clientHeight / 2);
    this.draw();
  }

  draw() {
    const rowAt = (height) => (this.element.scrollTop + height) / this.scale / ROW_HEIGHT;
    const [top, bottom] = [rowAt(0) - SPARE_ROWS, rowAt(this.element.clientHeight) + SPARE_ROWS];
    const shows = (a, b) => Math.max(a.row, b.row) >= top && Math.min(a.row, b.row) <= bottom;
    const lit = { pointed: new Set(this.lit.pointed), selected: new Set(this.lit.selected) };
    const marksOf = (index) => Object.keys(lit).filter((kind) => lit[kind].has(index));

    const [edges, nodes] = [svg("g"), svg("g")];
    this.blocks.forEach((block, from) => {
      for (const to of block.successors.filter((each) => shows(block, this.blocks[each]))) {
        edges.append(this.edge(from, to, marksOf(from).length + marksOf(to).length > 0));
      }
      if (shows(block, block)) nodes.append(this.node(from, marksOf(from)));
    });
    this.picture.replaceChildren(this.picture.firstElementChild, edges, nodes);
  }

  edge(from, to, isNear) {
    const [source, target] = [this.blocks[from], this.blocks[to]];
    const isBack = to <= from;
    const element = svg("path", { class: "edge", d: isBack ? this.backPath(source, target) : this.path(source, target) });
    element.classList.toggle("back", isBack);
    element.classList.toggle("taken", source.successors.length === 2 && source.successors[0] === to);
    element.classList.toggle("near", isNear);
    return element;
  }

  path(from, to) {
    const across = (x0, x1, y) => `C${x0} ${y + GAP.y * 0.6} ${x1} ${y + GAP.y * 0.2} ${x1} ${y + GAP.y}`;
    const [x0, lane, x1] = [from.column, to.lane, to.column].map((column) => this.x(column));
    const y0 = this.y(from.row) + NODE.height;
    const y1 = this.y(to.row) - GAP.y;
    const middle = y0 === y1 ? across(x0, x1, y0) : `${across(x0, lane, y0)}V${y1}${across(lane, x1, y1)}`;
    return `M${x0} ${y0}${middle}`;
  }

  backPath(from, to) {
    const [x0, x1] = [from.column, to.column].map((column) => this.x(column) - NODE.width / 4);
    const track = this.left - GAP.track * (to.track + 1);
    return `M${x0} ${this.y(from.row) + NODE.height}v7H${track}V${this.y(to.row) - 13}H${x1}v13`;
  }

  node(index, marks) {
    const { label, successors, addresses, row, column } = this.blocks[index];
    const ends = addresses.length ? [...new Set([addresses[0], addresses.at(-1)])] : [];
    const range = ends.map((address) => address.toString(16)).join("–");
    const attributes = {
      class: ["node", ...marks, successors.length ? "" : "exit", index === this.cursor ? "cursor" : ""].join(" "),
      transform: `translate(${this.x(column)} ${this.y(row)})`,
      "data-index": index,
    };
    return svg("g", attributes, [
      svg("rect", { x: -NODE.width / 2, ...NODE }),
      svg("text", { y: range ? 14 : 20 }, [label]),
      svg("text", { y: 26 }, [range.length > 12 ? "…" : range]),
    ]);
  }
}
