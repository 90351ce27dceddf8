// The table of links below the locus figure.

const LANES_WITH_BOTH = 4, LINKS_AT_FIRST = 60;

/** Whether two links of one gene are at one place. Samples that share their elements must have the same one. */
const coincide = (a, b) => (a.lane.sample.elements === b.lane.sample.elements ? a.row === b.row : overlap(a, b));

/** One row for each link that no stronger one coincides with, so a row is always an element that a sample has.
 *  Its `cells` hold all of each sample's links there, and the terms of the strength. */
function linkRows(lanes, measure) {
  const byGene = new Map(), rows = [];
  for (const link of lanes.flatMap(({ links }) => links).sort((a, b) => b[measure] - a[measure] || b.score - a.score)) {
    if (!byGene.has(link.gene.id)) byGene.set(link.gene.id, { links: [], shown: [] });
    const own = byGene.get(link.gene.id);
    own.links.push(link);
    if (own.shown.some((other) => coincide(other, link))) continue;
    own.shown.push(link);
    rows.push(link);
  }
  return rows.map((link) => {
    const here = byGene.get(link.gene.id).links.filter((other) => coincide(link, other));
    const cells = lanes.map(({ lane }) => {
      const links = here.filter((other) => other.lane === lane), { common, loop } = links[0] ?? link;
      return { lane, links, terms: lane.terms(common, link.gene, loop) };
    });
    return { link, cells, ranked: cells.toSorted((a, b) => b.terms.strength - a.terms.strength) };
  });
}

function withoutLink({ lane, terms }, gene) {
  const reason = lane.reason(gene);
  if (reason && reason !== lane.loci.below_threshold) return { words: lane.loci.brief_reasons[reason] ?? "no links", title: sentence(reason) };
  return terms.activity ? { words: "·", title: "Active, but not linked" } : { words: "inactive", title: "No activity here" };
}

function measureColumn(measure, at, lanes, rows, colour) {
  const valueOf = ({ links, terms }) => (measure === "strength" ? terms.strength : links.length ? largest(links.map(({ score }) => score)) : null);
  const highest = largest(rows.flatMap(({ cells }) => cells.map(valueOf))) || 1;
  const cell = ({ link, cells }) => {
    const own = cells[at], value = valueOf(own);
    if (!own.links.length) {
      const { words, title } = withoutLink(own, link.gene);
      return [{ class: `${measure} faint`, title }, measure === "score" ? html("small", {}, words) : `(${rounded(value, 2)})`];
    }
    const style = `background: ${colour}${Math.round(16 + 110 * Math.sqrt(value / highest)).toString(16)}`;
    const title = own.links.map((other) => `${spellPlace(link.gene.chrom, other)}, score ${spellScore(other.score)}`).join("\n");
    const words = measure === "score" ? own.links.map(({ score }) => spellScore(score)).join(", ") : rounded(value, 2);
    return [{ class: measure, style, title }, words];
  };
  return { group: sentence(measure), title: lanes[at].lane.name, upright: lanes.length > LANES_WITH_BOTH, value: ({ cells }) => valueOf(cells[at]), cell };
}

function strongestColumns(rules) {
  const fold = ({ ranked }) => Math.max(foldOver(rules, ranked[0].terms, ranked[1].terms), 1);
  const look = (row) => ({ class: fold(row) >= rules.clear_fold ? "clear" : "faint" });
  return [
    { title: "Strongest in", left: true, value: ({ ranked }) => ranked[0].lane.name, cell: (row) => [look(row), row.ranked[0].lane.name] },
    { title: "Fold", value: fold, cell: (row) => [look(row), `${fold(row).toFixed(1)}×`] },
  ];
}

function placeColumns(focus, wordsFor) {
  const offset = ({ link }) => (middle(link) - link.lane.tssOf(link.gene)) * (link.gene.minus ? -1 : 1);
  const distance = (row) =>
    (Math.abs(offset(row)) <= (row.link.end - row.link.start) / 2 ? "at the TSS" : (offset(row) > 0 ? "+" : "−") + length(Math.abs(offset(row))));
  const place = ({ link }) => spellPlace(focus.chrom, link), role = (row) => (row.role ??= roleOf(row.link).words);
  return [
    { title: "Element", left: true, value: place, sorted: ({ link }) => link.start, cell: (row) => [{ class: "place" }, searchLink(place(row))] },
    !focus.gene && { title: "Gene", left: true, value: ({ link }) => link.gene.name, cell: ({ link }) => [{}, searchLink(wordsFor(link.gene), link.gene.name)] },
    { title: "Kind", left: true, value: role, cell: (row) => [{}, role(row)] },
    { title: "Distance", value: offset, cell: (row) => [{}, distance(row)] },
  ].filter(Boolean);
}

/** One row for each link of each sample, with the sample's own element. */
function savedLinks(lanes, model) {
  const header = ["sample", "model", "chrom", "start", "end", "gene_id", "gene_name", "kind", "score", "strength", "activity"];
  return [header, ...lanes.flatMap(({ links }) => links).map((link) => [
    link.lane.name, model, link.gene.chrom, link.start, link.end, link.gene.id, link.gene.name, roleOf(link).words,
    link.score, +link.strength.toPrecision(2), +link.activity.toPrecision(2),
  ])];
}

function linkTableNote(lanes, loci) {
  const hasOwnElements = lanes.some(({ lane }) => lane.sample.elements !== lanes[0].lane.sample.elements);
  return [
    "Shaded cells are links. Distance is from the TSS, and + is downstream. ",
    lanes.length > 1 && "A dot, or a strength in brackets, marks an element that the sample does not link. " +
      `Fold is over the next strongest of these samples, with a pseudocount against noise, and is bold from ${loci.strength.clear_fold} up. `,
    hasOwnElements && "Each row is one sample's element, with the links of the other samples that overlap it. " +
      "Overlapping elements are merged to measure activity and strength. ",
    lanes.length > 1 && loci.strength.uses_maps && "A strength in brackets uses the Hi-C contact of a sample that has the link.",
  ];
}

/** `lanes` are {lane, links}. `everyLane()` gives those of all samples in the page, for saving. */
function linkTable(focus, lanes, { model, measure, loci, wordsFor, everyLane }) {
  const rows = linkRows(lanes, measure);
  if (!rows.length) return [];
  const ofSamples = (own) => range(0, lanes.length).map((at) => measureColumn(own, at, lanes, rows, model.colour));
  const strongest = lanes.length > 1 ? strongestColumns(loci.strength) : [];
  const values = lanes.length > LANES_WITH_BOTH ? [ofSamples(measure), strongest] : [strongest, ofSamples("strength"), ofSamples("score")];
  const columns = [placeColumns(focus, wordsFor), ...values].flat();
  const table = new DataTable({
    id: "links", file: `${focus.name}.${model.key}.links`, title: "Links", columns, rows, limit: LINKS_AT_FIRST,
    saved: async () => savedLinks(await everyLane(), model.key),
  });
  return [html("h3", {}, "Links"), html("p", { class: "note" }, linkTableNote(lanes, loci)), table.node];
}
