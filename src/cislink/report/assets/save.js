// Saving tables and figures as files.

// As in files/spreadsheet.py: text that a spreadsheet would run as a formula gets an apostrophe.
const FORMULA = /^["\s]*[=+@-]./;

function savedField(value) {
  const text = `${value ?? ""}`.replace(/[\t\r\n]/g, " ");
  return FORMULA.test(text) && Number.isNaN(+text) && text !== "-inf" ? `'${text}` : text;
}

function saveFile(name, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  html("a", { href, download: name.replace(/[^\p{L}\p{N}._-]+/gu, "_") }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function saveTable(name, rows) {
  saveFile(`${name}.tsv`, "text/tab-separated-values", rows.map((row) => `${row.map(savedField).join("\t")}\n`).join(""));
}

const saveFigure = (name, figure) => saveFile(`${name}.svg`, "image/svg+xml", new XMLSerializer().serializeToString(figure));
