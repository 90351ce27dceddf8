// The search box, and the figure and tables for what it finds.

const LANES_AT_ONCE = 24;

function searchStatus({ focus, namesakes = [], problem, similar = [] }, finder) {
  const offer = (gene, text) => button(text, () => go({ find: finder.wordsFor(gene) }));
  if (problem) return [problem, similar.length > 0 && " Did you mean", similar.map((gene) => offer(gene, gene.name))];
  const others = focus.gene ? finder.called(focus.gene.name).filter((gene) => gene !== focus.gene) : [];
  const describe = (gene) => `${gene.id}, ${gene.isCoding ? "protein-coding, " : ""}${gene.chrom}:${whole(gene.start + 1)}`;
  const offered = [...new Set([...namesakes, ...others])];
  return offered.length > 0 && [`This is ${describe(focus.gene)}. Other genes with this name:`, offered.map((gene) => offer(gene, describe(gene)))];
}

function locusNote(focus, lanes, model) {
  if (!model || !lanes.length) return "";
  const scored = lanes.map(({ lane }) => lane.scored), least = largest(scored.map((own) => own.least));
  const thresholds = [...new Set(scored.map(({ threshold }) => +threshold.toPrecision(3)))];
  const reasons = focus.gene ? [...new Set(lanes.map(({ lane }) => lane.reason(focus.gene)))].filter(Boolean) : [];
  const nothing = focus.gene ? `${focus.name} has no ${model.name} link: ${reasons.join("; ")}. ` : "No linked element overlaps this position. ";
  return [
    !lanes.some(({ links }) => links.length) && (!focus.gene || reasons.length > 0) && html("b", {}, nothing),
    `Threshold of the score: ${thresholds.join(", ")}. `,
    least > 0 && `Links with a score below ${least} are left out, to keep this page small. `,
    lanes.some(({ links }) => links.length > MOST_ARCS) && `The figure has the top ${MOST_ARCS} links of each sample, and the table has all.`,
  ];
}

class GeneView {
  constructor(data, finder) {
    Object.assign(this, { data, loci: data.loci, finder, drawings: 0 });
  }

  /** The samples that match the filter, and the page of them that is drawn. */
  chosenSamples() {
    const matching = this.loci.samples.filter(({ name }) => name.toLowerCase().includes(viewed("samples").trim().toLowerCase()));
    const last = Math.max(Math.ceil(matching.length / LANES_AT_ONCE), 1), page = Math.min(Math.max(parseInt(viewed("page")) || 1, 1), last);
    const first = (page - 1) * LANES_AT_ONCE, shown = matching.slice(first, first + LANES_AT_ONCE);
    byId("lane-filter").value = viewed("samples");
    byId("lane-count").textContent = shown.length ? `Samples ${first + 1}–${first + shown.length} of ${whole(matching.length)}` : "No sample matches";
    Object.assign(byId("lanes-back"), { disabled: page === 1, onclick: () => go({ page: page - 1 }) });
    Object.assign(byId("lanes-next"), { disabled: page === last, onclick: () => go({ page: page + 1 }) });
    return shown;
  }

  lanesOf(samples, focus, model) {
    return Promise.all(samples.map(async (sample) => {
      const lane = await Lane.open(this.loci, sample, model?.key);
      return { lane, links: lane.links(focus) };
    }));
  }

  async show() {
    const drawing = ++this.drawings, words = viewed("find").trim(), found = this.finder.find(words || this.loci.first_gene);
    byId("gene").value = words;
    refill(byId("gene-status"), searchStatus(found, this.finder));
    byId("found").hidden = !found.focus;
    byId("locus").ariaBusy = `${Boolean(found.focus)}`;
    if (!found.focus) return;
    const { focus } = found, key = byId("model").value, model = this.data.models[key] && { key, ...this.data.models[key] };
    const lanes = await this.lanesOf(this.chosenSamples(), focus, model);
    if (drawing !== this.drawings) return;
    this.drawn = { focus, lanes, model, measure: byId("measure").value };
    this.draw();
    refill(byId("locus-note"), locusNote(focus, lanes, model));
    const helps = { loci: this.loci, wordsFor: (gene) => this.finder.wordsFor(gene), everyLane: () => this.lanesOf(this.loci.samples, focus, model) };
    refill(byId("gene-links"), linkTable(focus, lanes, { ...this.drawn, ...helps }));
    refill(byId("gene-tfs"), focus.gene && tfTable(focus.gene, lanes, this.loci));
    byId("locus").ariaBusy = "false";
  }

  draw(width = Math.max(byId("locus").clientWidth, 300)) {
    if (!this.drawn) return;
    const { focus, lanes, model, measure } = this.drawn;
    const annotation = this.finder.annotations.find((genes) => (focus.gene ? genes.withId.has(focus.gene.id) : genes.byChromosome.has(focus.chrom)));
    const open = (gene) => go({ find: this.finder.wordsFor(gene) }), neighbours = annotation.byChromosome.get(focus.chrom);
    refill(byId("locus"), locusFigure(focus, lanes, { model, measure, reach: +byId("reach").value, width, neighbours, open }));
  }
}

async function startGeneView(data, variantNamed) {
  const finder = new Finder([...new Set(await Promise.all(data.loci.samples.map(genesOf)))], variantNamed);
  const view = new GeneView(data, finder), box = byId("gene");
  const suggestion = (gene) => html("option", { value: finder.wordsFor(gene) }, `${gene.name} (${gene.id}, ${gene.chrom})`);
  box.oninput = () => refill(byId("suggestions"), box.value.trim().length > 1 && finder.similar(box.value).map(suggestion));
  byId("search").onsubmit = (event) => {
    event.preventDefault();
    if (box.value.trim()) go({ find: box.value.trim(), section: "genes" });
  };
  for (const name of ["model", "measure", "reach"]) tieChoice(byId(name), name);
  byId("lane-filter").oninput = ({ target }) => adjust({ samples: target.value, page: "" });
  byId("save").onclick = () => saveFigure(view.drawn.focus.name, byId("locus").firstChild);
  for (const event of ["resize", "afterprint"]) window.addEventListener(event, () => matchMedia("print").matches || view.draw());
  window.addEventListener("beforeprint", () => view.draw(PAPER_WIDTH));
  await watch(["find", "model", "measure", "reach", "samples", "page"], () => view.show());
}
