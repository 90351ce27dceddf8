// The genes above the lanes of the locus figure.

const GENE_ROWS = 6, GENE_ROW = 26, NARROWEST_GENE = 4, LETTER = 7.2, OTHER_GENE = "#b9c1ca";

/** Where no gene is known to code, as in an annotation without types, none is set back. */
const geneColour = (gene, isChosen, hasCoding) => (isChosen ? INK : gene.isCoding || !hasCoding ? FAINT : OTHER_GENE);
const tssMark = (x, y) => svg("path", { d: `M${x},${y}l2.5,4.5h-5z`, fill: INK });

function geneMark({ x, low, high, open, hasCoding }, gene, y, isChosen, words) {
  const [left, right] = [x(Math.max(gene.start, low)), x(Math.min(gene.end, high))], width = Math.max(right - left, NARROWEST_GENE);
  const body = svg("rect", { x: (left + right - width) / 2, y, width, height: 6, fill: geneColour(gene, isChosen, hasCoding) });
  const starts = isChosen && gene.allTss.filter((tss) => low <= tss && tss <= high).map((tss) => tssMark(x(tss), y + 6));
  const mark = svg("g", { class: "gene" }, tip(`${gene.name} (${gene.id})`), words, body, starts);
  return Object.assign(mark, { onclick: () => open(gene) });
}

/** Genes in rows, with their names. Those without a symbol, or without room for it, share a last row, so that none is missing. */
function geneTrack(locus, top) {
  const { x, low, high, chosen, neighbours } = locus, centre = (low + high) / 2, isChosen = (gene) => chosen.has(gene.id);
  const genes = neighbours.filter((gene) => overlap(gene, { start: low, end: high }));
  genes.sort((a, b) => isChosen(b) - isChosen(a) || b.isCoding - a.isCoding || Math.abs(middle(a) - centre) - Math.abs(middle(b) - centre));
  const rows = range(0, GENE_ROWS).map(() => []), marks = [], unnamed = [];
  for (const gene of genes) {
    const words = gene.minus ? `← ${gene.name}` : `${gene.name} →`, half = (LETTER * words.length) / 2;
    const from = x(Math.max(gene.start, low)), to = x(Math.min(gene.end, high));
    const at = Math.min(Math.max((from + to) / 2, x(low) + half), x(high) - half);
    const taken = { start: Math.min(from, at - half) - 4, end: Math.max(to, at + half) + 4 };
    const row = rows.findIndex((spans) => !spans.some((span) => overlap(span, taken)));
    if (row < 0 || (!isChosen(gene) && !gene.isCoding && /^ENS[A-Z]*G\d/.test(gene.name))) {
      unnamed.push(gene);
      continue;
    }
    rows[row].push(taken);
    const y = top + row * GENE_ROW, stress = isChosen(gene) && { fill: INK, "font-weight": "bold" };
    marks.push(geneMark(locus, gene, y + 14, isChosen(gene), label(at, y + 11, words, "middle", { "font-style": "italic", "font-size": 11, ...stress })));
  }
  const named = GENE_ROW * rows.filter((spans) => spans.length).length;
  if (!unnamed.length) return { marks, height: named + 4 };
  marks.push(label(x(low), top + named + 11, counted(unnamed.length, "more gene"), "start", { "font-size": 10 }));
  return { marks: [marks, unnamed.map((gene) => geneMark(locus, gene, top + named + 14, isChosen(gene)))], height: named + GENE_ROW + 4 };
}
