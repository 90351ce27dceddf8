// The locus figure: genes on top, then one lane a sample, with arcs above its line and activity below.

const GENE_ROWS = 4, GENE_ROW = 27, LETTER = 6.6;
const spellScore = (score) => (score ? score.toFixed(score < 0.005 ? 4 : score < 0.1 ? 3 : 2) : "<0.0001");
const spellPlace = (chrom, { start, end }) => `${chrom}:${whole(start)}-${whole(end)}`;

/** From light to dark blue, for shares from 0 to 1. */
function shade(share) {
  const [light, dark] = [[150, 198, 230], [8, 48, 107]];
  return `rgb(${light.map((value, at) => Math.round(value + (dark[at] - value) * share))})`;
}

function viewOf(gene, tss, lanes, reach) {
  if (reach) return [Math.max(tss - reach, 0), tss + reach];
  const links = lanes.flatMap((lane) => lane.links);
  const edges = [tss - 10000, tss + 10000, ...(links.length ? links : [gene]).flatMap(({ start, end }) => [start, end])];
  const margin = 0.04 * (largest(edges) - smallest(edges));
  return [Math.max(smallest(edges) - margin, 0), largest(edges) + margin];
}

/** Genes in rows, the chosen one first and then the longest; those that find no room are counted. */
function geneTrack({ gene, neighbours, x, low, high }, top) {
  const others = neighbours.filter((other) => other !== gene && other.start < high && other.end > low);
  const rows = range(0, GENE_ROWS).map(() => []), marks = [];
  for (const own of [gene, ...others.sort((a, b) => b.end - b.start - (a.end - a.start))]) {
    const name = shortened(own.name, 24), words = own.minus ? `← ${name}` : `${name} →`, half = (LETTER * words.length) / 2;
    const from = x(Math.max(own.start, low)), to = Math.max(x(Math.min(own.end, high)), from + 1.5);
    const middle = Math.min(Math.max((from + to) / 2, x(low) + half), x(high) - half);
    const taken = [Math.min(from, middle - half) - 4, Math.max(to, middle + half) + 4];
    const row = rows.findIndex((spans) => spans.every(([left, right]) => right < taken[0] || left > taken[1]));
    if (row < 0) continue;
    rows[row].push(taken);
    const y = top + row * GENE_ROW, chosen = own === gene;
    marks.push(svg("g", {}, svg("title", {}, `${own.name} (${own.id})`),
      label(middle, y + 11, words, "middle", { "font-style": "italic", "font-size": 11, ...(chosen && { fill: INK, "font-weight": "bold" }) }),
      svg("rect", { x: from, y: y + 15, width: to - from, height: 5, fill: chosen ? INK : GREY })));
  }
  const hidden = others.length + 1 - marks.length;
  const titles = [label(0, top + 20, "Genes", "start", { fill: INK }), hidden > 0 && label(0, top + 35, `(${hidden} more)`)];
  return { marks: [marks, titles], height: GENE_ROW * rows.filter((spans) => spans.length).length + 8 };
}

function laneMarks(locus, lane, base, hasScale) {
  const { gene, x, low, high, rise, drop, topScore, topActivity, isNarrow } = locus;
  const linked = new Set(lane.links.map((link) => link.row));
  const bar = ({ start, end, activity }) => {
    const width = Math.max(x(end) - x(start), 2), depth = activity && Math.max((drop * activity) / topActivity, 1.5);
    return `M${(x((start + end) / 2) - width / 2).toFixed(1)},${base}h${width.toFixed(1)}v${depth.toFixed(1)}h${-width.toFixed(1)}z`;
  };
  const bars = (isLinked, fill) =>
    svg("path", { d: lane.elements.filter(({ row }) => linked.has(row) === isLinked).map(bar).join(""), fill });
  const arcs = [...lane.links].sort((a, b) => a.score - b.score).map((link) => {
    const share = Math.sqrt(link.score / topScore), from = x(lane.tss), to = x((link.start + link.end) / 2);
    const shape = `M${from},${base}A${Math.abs(to - from) / 2},${rise * share} 0 0 ${+(to > from)} ${to},${base}`;
    const d = Math.abs(to - from) < 1 ? `M${from},${base}v${-rise * share}` : shape;
    return svg("path", { class: "arc", d, fill: "none", stroke: shade(share), "stroke-width": 1 + 1.2 * share },
      svg("title", {}, `${spellPlace(gene.chrom, link)}, score ${spellScore(link.score)}`));
  });
  const scale = (y, what, value) =>
    [line(x(high), y, x(high) + 3, y, FAINT), label(x(high) + 6, y + 3, [!isNarrow && what, value], "start", { "font-size": 10 })];
  return svg("g", { class: "lane" },
    label(0, base - 3, [shortened(lane.name, locus.letters), svg("title", {}, lane.name)], "start", { fill: INK }),
    lane.scored && label(0, base + 11, `${lane.links.length} link${lane.links.length === 1 ? "" : "s"}`, "start", { "font-size": 10 }),
    line(x(low), base, x(high), base, GREY, { "stroke-width": 0.6 }),
    hasScale && [
      line(x(high), base - (lane.scored ? rise : 0), x(high), base + drop, FAINT), scale(base, "", 0),
      lane.scored && scale(base - rise, "score ", spellScore(topScore)),
      scale(base + drop, "activity ", `${+topActivity.toPrecision(2)}×`),
    ],
    svg("g", { "clip-path": "url(#inside)" }, bars(false, GREY), bars(true, ORANGE), arcs));
}

function locusLegend(model, left, top, isNarrow) {
  const block = (x, fill) => svg("rect", { x, y: -9, width: 5, height: 11, fill });
  const arc = svg("path", { d: "M0,2A10,11 0 0 1 20,2", fill: "none", stroke: shade(0.7), "stroke-width": 1.8 });
  const bars = [block(0, GREY), label(10, 0, "Activity (× sample mean)"), model && [block(175, ORANGE), label(185, 0, "Linked element")]];
  const [across, down] = !model ? [0, 0] : isNarrow ? [0, 18] : [LETTER * model.length + 250, 0];
  return svg("g", { transform: `translate(${left},${top})` },
    model && [arc, label(26, 0, `${model} score (height: square-root scale)`)],
    svg("g", { transform: `translate(${across},${down})` }, bars));
}

function locusFigure(gene, neighbours, lanes, { model, reach, width }) {
  const tss = lanes.find((lane) => "tss" in lane)?.tss ?? gene.tss.gabc, [low, high] = viewOf(gene, tss, lanes, reach);
  const isNarrow = width < 700, letters = Math.min(largest([9, ...lanes.map((lane) => lane.name.length)]), isNarrow ? 9 : 24);
  const left = LETTER * letters + 10, right = width - (isNarrow ? 38 : 72), x = linear(low, high, left, right);
  lanes = lanes.map((lane) => ({ ...lane, elements: lane.within(low, high) }));
  const [tall, drop] = lanes.length > 6 ? [30, 15] : [62, 30], rise = model ? tall : 8, step = rise + drop + 8;
  const locus = {
    gene, neighbours, x, low, high, rise, drop, letters, isNarrow,
    topScore: largest([0.001, ...lanes.flatMap((lane) => lane.links.map((link) => link.score))]),
    topActivity: largest([0.001, ...lanes.flatMap((lane) => lane.elements.map((element) => element.activity))]),
  };
  const genes = geneTrack(locus, 30), top = 30 + genes.height, bottom = top + lanes.length * step;
  const height = bottom + (isNarrow ? 86 : 68);
  const marks = ticks(low, high, Math.max((right - left) / 90, 4));
  const decimals = largest(marks.map((at) => (`${at / 1e6}`.split(".")[1] ?? "").length));
  return picture(width, height, `The locus of ${gene.name}`,
    svg("clipPath", { id: "inside" }, svg("rect", { x: left, y: 0, width: right - left, height })),
    svg("rect", { width, height, fill: "#fff" }),
    label(0, 17, [
      svg("tspan", { fill: INK, "font-size": 17, "font-weight": "bold", "font-style": "italic" }, gene.name),
      gene.id !== gene.name && svg("tspan", { dx: 10 }, gene.id),
    ]),
    line(x(tss), top - 4, x(tss), bottom, GREY, { "stroke-dasharray": "2 3" }),
    genes.marks,
    lanes.map((lane, at) => laneMarks(locus, lane, top + at * step + rise + 4, at === 0)),
    line(left, bottom, right, bottom, FAINT),
    marks.map((at) =>
      [line(x(at), bottom, x(at), bottom + 4, FAINT), label(x(at), bottom + 17, (at / 1e6).toFixed(decimals), "middle")]),
    label((left + right) / 2, bottom + 35, `Position on ${gene.chrom} (Mb)`, "middle"),
    locusLegend(model, isNarrow ? 0 : left, bottom + 60, isNarrow));
}
