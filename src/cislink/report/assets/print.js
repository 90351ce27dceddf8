// Paper does not scroll, so wide tables are printed in parts, each with the first column.

// The width of A4 or US Letter within the margins of page.css, and how much smaller it prints tables.
const PAPER_WIDTH = 690, PRINTED_SCALE = 10 / 13;

function columnsThatFit(table) {
  const widths = [...table.frame.querySelector("thead tr:last-child").cells].map((cell) => PRINTED_SCALE * cell.offsetWidth);
  const parts = [];
  let used = Infinity;
  for (const at of range(1, widths.length)) {
    if (used + widths[at] > PAPER_WIDTH) {
      parts.push([table.columns[0]]);
      used = widths[0];
    }
    parts.at(-1).push(table.columns[at]);
    used += widths[at];
  }
  return parts.length ? parts : [table.columns];
}

function startPrinting() {
  let closed = [];
  const inPage = () => [...tables.values()].filter((table) => table.node.isConnected && !table.node.closest("details:not([open])"));
  window.addEventListener("beforeprint", () => {
    closed = [...document.querySelectorAll("details:not([open], .findings)")];
    for (const details of closed) details.open = true;
    for (const table of inPage()) refill(table.frame, columnsThatFit(table).map((columns) => table.built(columns)));
  });
  window.addEventListener("afterprint", () => {
    for (const details of closed) details.open = false;
    for (const table of inPage()) table.show();
  });
}
