// The locus figure: genes on top, then one lane a sample, with arcs above its line and activity below.

const MOST_ARCS = 400, CAPTION_LINE = 15;
const spellMeasure = (measure, value) => (measure === "score" ? spellScore(value) : rounded(value, 2));

/** The stretch to draw: `reach` to each side of the centre, or else the focus and all links. */
function viewOf({ gene, region }, centre, links, reach) {
  if (reach) return [Math.max(centre - reach, 0), centre + reach];
  const spans = [region ?? gene, ...links].flatMap(({ start, end }) => [start, end]);
  const edges = [centre - 10000, centre + 10000, ...spans, ...links.map((link) => link.lane.tssOf(link.gene))];
  const margin = 0.04 * (largest(edges) - smallest(edges));
  return [Math.max(smallest(edges) - margin, 0), largest(edges) + margin];
}

function laneSummary({ lane, links }, { gene }) {
  const reason = gene && !links.length && lane.reason(gene), tpm = gene ? lane.expressionOf(gene) : null;
  const found = reason ? sentence(reason) : lane.scored && counted(links.length, "link");
  return [found, tpm !== null && `${rounded(tpm, 2)} TPM`].filter(Boolean).join(" · ");
}

/** The sample's whole name, on several lines if need be, and what was found in it. */
function laneCaption(row, { focus, left, right }, top) {
  const letters = Math.floor((right - left) / 7.4), lines = row.lane.name.match(new RegExp(`.{1,${letters}}`, "gsu")) ?? [""];
  const summary = laneSummary(row, focus);
  if (lines.at(-1).length + summary.length + 2 > letters) lines.push("");
  const marks = lines.map((words, at) => label(left, top + 12 + at * CAPTION_LINE, [
    svg("tspan", { class: "name", fill: INK, "font-weight": "bold" }, words),
    at === lines.length - 1 && svg("tspan", { class: "summary", dx: words ? 8 : 0 }, summary),
  ]));
  return { marks, height: lines.length * CAPTION_LINE };
}

function arcMark(link, { x, rise, measure, highest, model, focus }, base) {
  const share = Math.sqrt(link[measure] / highest), from = x(link.lane.tssOf(link.gene)), to = x(middle(link)), height = Math.max(rise * share, 2);
  const d = Math.abs(to - from) < 1 ? `M${from},${base}v${-height}` : `M${from},${base}A${Math.abs(to - from) / 2},${height} 0 0 ${+(to > from)} ${to},${base}`;
  const pen = { stroke: model.colour, "stroke-opacity": 0.45 + 0.55 * share, "stroke-width": 1 + 1.2 * share };
  const target = focus.gene ? "" : ` to ${link.gene.name}`;
  return svg("path", { class: "arc", d, fill: "none", ...pen, "stroke-dasharray": roleOf(link).isForeign ? FOREIGN_DASHES : undefined },
    tip(`${spellPlace(focus.chrom, link)}${target}, score ${spellScore(link.score)}, strength ${rounded(link.strength, 2)}`));
}

function laneMarks({ lane, links, elements }, locus, base, hasScale) {
  const { x, left, right, rise, drop, measure, highest, mostActive, model } = locus, linked = new Set(links.map((link) => link.row));
  const bar = ({ start, end, activity }) => {
    const width = Math.max(x(end) - x(start), 2), depth = activity && Math.max(drop * Math.sqrt(activity / mostActive), 1.5);
    return `M${(x((start + end) / 2) - width / 2).toFixed(1)},${base}h${width.toFixed(1)}v${depth.toFixed(1)}h${-width.toFixed(1)}z`;
  };
  const bars = (isLinked, fill) => svg("path", { d: elements.filter(({ row }) => linked.has(row) === isLinked).map(bar).join(""), fill });
  const arcs = links.toSorted((a, b) => a[measure] - b[measure]).slice(-MOST_ARCS).map((link) => arcMark(link, locus, base));
  const scale = (y, words) => [line(right, y, right + 3, y, FAINT), label(right + 6, y + 3, words, "start", { "font-size": 10 })];
  return [
    line(left, base, right, base, GREY, { "stroke-width": 0.6 }),
    hasScale && [
      line(right, base - (lane.scored ? rise : 0), right, base + drop, FAINT), scale(base, 0),
      lane.scored && highest > 0 && scale(base - rise, `${measure} ${spellMeasure(measure, highest)}`),
      mostActive > 0 && scale(base + drop, `activity ${rounded(mostActive, 2)}`),
    ],
    svg("g", { "clip-path": "url(#inside)" }, bars(false, GREY), model && bars(true, model.colour), arcs),
  ];
}

function positionAxis({ x, low, high, left, right, focus }, y) {
  const marks = ticks(low, high, Math.max((right - left) / 90, 3)).filter((at) => x(at) > left + 20);
  const decimals = largest([0, ...marks.map((at) => (`${at / 1e6}`.split(".")[1] ?? "").length)]);
  return [
    line(left, y, right, y, FAINT),
    marks.map((at) => [line(x(at), y, x(at), y + 4, FAINT), label(x(at), y + 17, (at / 1e6).toFixed(decimals), "middle")]),
    label((left + right) / 2, y + 35, `Position on ${focus.chrom} (Mb)`, "middle"),
  ];
}

function focusMark({ x, focus, centre, low, high }, top, bottom) {
  if (focus.gene) return line(x(centre), top, x(centre), bottom, GREY, { "stroke-dasharray": "2 3" });
  if (focus.isVariant) return line(x(centre), top, x(centre), bottom, VARIANT_COLOUR);
  const [from, to] = [x(Math.max(focus.region.start, low)), x(Math.min(focus.region.end, high))];
  return svg("rect", { x: from, y: top, width: Math.max(to - from, 2), height: bottom - top, fill: REGION_GROUND });
}

/** `rows` are {lane, links}. `options` are {model, measure, reach, width, neighbours, open(gene)}. */
function locusFigure(focus, rows, options) {
  const { gene, chrom, name } = focus, { width, measure } = options, links = rows.flatMap((row) => row.links);
  const centre = gene ? (rows[0]?.lane.tssOf(gene) ?? gene.tss.gabc) : middle(focus.region);
  const [low, high] = viewOf(focus, centre, links, options.reach), [left, right] = [1, width - 82];
  rows = rows.map((row) => ({ ...row, elements: row.lane.within(chrom, { start: low, end: high }) }));
  const [tall, drop] = rows.length > 6 ? [28, 14] : [62, 30];
  const locus = {
    ...options, focus, centre, low, high, left, right, drop, x: linear(low, high, left, right), rise: options.model ? tall : 4,
    chosen: new Set(gene ? [gene.id] : links.map((link) => link.gene.id)),
    hasCoding: options.neighbours.some((other) => other.isCoding),
    highest: links.length && largest([1e-6, ...links.map((link) => link[measure])]),
    mostActive: largest([0, ...rows.flatMap((row) => row.elements.map((element) => element.activity))]),
  };
  const genes = geneTrack(locus, 28), top = 28 + genes.height;
  let bottom = top;
  const lanes = rows.map((row, at) => {
    const caption = laneCaption(row, locus, bottom), base = bottom + caption.height + locus.rise + 2;
    bottom = base + drop + 6;
    return svg("g", { class: "lane" }, caption.marks, laneMarks(row, locus, base, at === 0));
  });
  const key = locusKey(locus, bottom + 60, width), height = key.bottom;
  return picture(width, height, `The locus of ${name}`,
    svg("clipPath", { id: "inside" }, svg("rect", { x: left, y: 0, width: right - left, height })),
    svg("rect", { width, height, fill: "#fff" }),
    label(0, 17, [
      svg("tspan", { fill: INK, "font-size": 17, "font-weight": "bold", "font-style": gene ? "italic" : "normal" }, name),
      gene && gene.id !== name && svg("tspan", { dx: 10 }, gene.id),
    ]),
    focusMark(locus, top - 4, bottom), genes.marks, lanes, positionAxis(locus, bottom), key.marks);
}
