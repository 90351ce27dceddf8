// The tables of the analyses, from the text that report/analysis_tables.py packed.

const ROWS_AT_FIRST = 12, NOT_A_VALUE = /^(|NA|NaN|null)$/;
const GROUPING = ["trait", "contrast", "cell_type", "sample", "strongest_in"];
const GENE_COLUMNS = ["gene_name", "best_gene_name", "nearest_gene"], VARIANT_COLUMNS = ["variant", "best_variant", "lead_variant"];
// These hold names even where they look like numbers.
const NAME_COLUMNS = [...GROUPING, ...GENE_COLUMNS, ...VARIANT_COLUMNS, "best_sample", "unique_to", "other", "credible_set", "chrom", "tf", "gene_id"];
const asNumber = (text) => (NOT_A_VALUE.test(text) ? NaN : +text.replace(/^(-?)inf$/, "$1Infinity"));
const isNumberOrMissing = (text) => NOT_A_VALUE.test(text) || (!Number.isNaN(asNumber(text)) && !/^0\d/.test(text));

function analysisColumn(header, rows, at, canSearch) {
  const title = header[at], value = (row) => row[at];
  if (!NAME_COLUMNS.includes(title) && rows.every((row) => isNumberOrMissing(row[at]))) {
    const spell = (number) => (Math.abs(number) >= 1000 ? whole(Math.round(number)) : rounded(number, 3));
    const cell = (row) => [{ title: row[at] }, !NOT_A_VALUE.test(row[at]) && spell(asNumber(row[at]))];
    return { title, value, sorted: (row) => asNumber(row[at]), cell };
  }
  const id = title === "gene_name" && header.includes("gene_id") ? header.indexOf("gene_id") : at;
  const isSought = canSearch && [...GENE_COLUMNS, ...VARIANT_COLUMNS, "element"].includes(title);
  return { title, value, left: true, cell: (row) => [{}, row[at] && isSought ? searchLink(row[id], row[at]) : row[at]] };
}

/** Chooses the first rows of each trait, contrast or sample, so that no one of these fills the preview. */
function previewOf(header, { once_per, by_size }) {
  const grouping = GROUPING.map((name) => header.indexOf(name)).filter((at) => at >= 0).slice(0, header.includes("cell_type") ? 2 : 1);
  const [once, size] = [once_per, by_size].map((name) => header.indexOf(name));
  return (rows, count) => {
    const groups = new Map(), sizeOf = (row) => Math.abs(asNumber(row[size])) || 0;
    for (const row of size < 0 ? rows : rows.toSorted((a, b) => sizeOf(b) - sizeOf(a))) {
      const key = grouping.map((at) => row[at]).join("\t");
      if (!groups.has(key)) groups.set(key, { seen: new Set(), firsts: [], repeats: [] });
      const group = groups.get(key);
      (once >= 0 && group.seen.has(row[once]) ? group.repeats : group.firsts).push(row);
      group.seen.add(row[once]);
    }
    const ranked = [...groups.values()].flatMap(({ firsts, repeats }) => [...firsts, ...repeats].slice(0, count).map((row, place) => ({ row, place })));
    const chosen = new Set(ranked.toSorted((a, b) => a.place - b.place).slice(0, count));
    return ranked.filter((entry) => chosen.has(entry)).map(({ row }) => row);
  };
}

function analysisTable(words, header, rows, canSearch) {
  const all = header.map((_, at) => analysisColumn(header, rows, at, canSearch));
  const filled = all.filter((column) => rows.some(column.value)), named = words.columns.split(" ");
  const first = words.columns ? named.flatMap((name) => filled.filter(({ title }) => title === name)) : filled;
  return new DataTable({
    id: words.id, file: words.id, title: words.title, rows, columns: first.length ? first : all, allColumns: all,
    limit: ROWS_AT_FIRST, preview: rows.length > ROWS_AT_FIRST ? previewOf(header, words) : undefined,
    saveAs: words.is_cut ? `Save these ${counted(rows.length, "row")}` : "Save table",
  });
}

/** Fills each table's place. Returns a function from a variant's name to its position, or undefined. */
async function startAnalyses(hasGenes) {
  const positions = new Map();
  for (const place of document.querySelectorAll("[data-table]")) {
    const words = JSON.parse(place.dataset.table), canSearch = hasGenes && words.is_of_run;
    const [header, ...rows] = (await unpackText(place.dataset.block)).split("\n").filter(Boolean).map((row) => row.split("\t"));
    refill(place, rows.length ? analysisTable(words, header, rows, canSearch).node : html("p", { class: "note" }, "There are none."));

    const [name, chrom, start] = ["variant", "chrom", "start"].map((title) => header.indexOf(title));
    if (canSearch && Math.min(name, chrom, start) >= 0) {
      for (const row of rows) positions.set(row[name].toLowerCase(), `${row[chrom]}:${+row[start] + 1}`);
    }
  }
  return (words) => positions.get(words.toLowerCase());
}
