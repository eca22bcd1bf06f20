// A bar between two columns, which can be dragged to share out their width.

function splitter() {
  const bar = html("div", { class: "splitter" });
  const neighbour = (side) => {
    let column = bar[side];
    while (column && (column.hidden || column.matches(".splitter"))) column = column[side];
    return column;
  };
  bar.addEventListener("pointerdown", (event) => {
    event.preventDefault();
    bar.setPointerCapture(event.pointerId);
  });
  bar.addEventListener("pointermove", (event) => {
    const columns = ["previousElementSibling", "nextElementSibling"].map(neighbour);
    if (!bar.hasPointerCapture(event.pointerId) || columns.includes(null)) return;
    const [left, right] = columns.map((column) => column.getBoundingClientRect());
    const total = columns.reduce((sum, column) => sum + Number(getComputedStyle(column).flexGrow), 0);
    const share = clamp((event.clientX - left.left) / (right.right - left.left), 0.1, 0.9);
    columns[0].style.flexGrow = total * share;
    columns[1].style.flexGrow = total * (1 - share);
  });
  return bar;
}
