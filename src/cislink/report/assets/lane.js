// One sample under one model: what the page knows of a gene or a region there.

const NOT_ANNOTATED = "not in this sample's annotation";

class Lane {
  static async open(loci, sample, model) {
    const scored = sample.models[model];
    const [genes, elements, [activity, promoters, expression], scores, tfs] = await Promise.all([
      genesOf(sample), elementsOf([loci, sample]), arraysOf(sample.values), scored && linksOf(scored), sample.tfs !== null && arraysOf(sample.tfs),
    ]);
    const parts = { genes, elements, activity, promoters, expression, scores, tfs };
    return Object.assign(new Lane(), { loci, sample, name: sample.name, scored, ...parts });
  }

  own(gene) {
    return this.genes.withId.get(gene.id);
  }

  /** Samples with their own elements may spell a chromosome differently. */
  spelling(chrom) {
    return [...this.genes.byChromosome.keys()].find((own) => chromosomeAlias(own) === chromosomeAlias(chrom));
  }

  tssOf(gene) {
    return gene.tss[this.scored?.tss_of ?? "gabc"];
  }

  ratio(code) {
    return code && 2 ** ((code - 128) / this.loci.steps_a_doubling);
  }

  /** The sample's elements in a region, with their activity. */
  within(chrom, region) {
    const elements = this.elements.within(this.spelling(chrom), region);
    return elements.map((element) => ({ ...element, activity: this.ratio(this.activity[element.common]) }));
  }

  /** The terms of the strength of a common element and a gene, linked or not. */
  terms(common, gene, loop) {
    const own = this.own(gene), promoter = own ? this.promoters[own.row] / this.loci.promoter_steps : 0;
    const sample = { activity: this.ratio(this.activity[common]), promoter, pseudocount: this.sample.pseudocount };
    return strengthTerms(this.loci.strength, this.elements.commonAt(common), gene, loop, sample);
  }

  link(at, gene) {
    const element = this.elements.at(this.scores.elements[at]), loop = this.ratio(this.scores.loops[at] ?? 128);
    const { activity, strength } = this.terms(element.common, gene, loop);
    return { ...element, lane: this, gene, loop, activity, strength, score: scoreOf(this.scores.scores[at]) };
  }

  /** A gene's links, or the links of the elements in a region. */
  links({ gene, chrom, region }) {
    if (!this.scored) return [];
    const { firsts, elements } = this.scores, genes = gene ? [this.own(gene)].filter(Boolean) : (this.genes.byChromosome.get(this.spelling(chrom)) ?? []);
    const isWanted = (at) => !region || overlap(this.elements.at(elements[at]), region);
    return genes.flatMap((own) => range(firsts[own.row], firsts[own.row + 1]).filter(isWanted).map((at) => this.link(at, own)));
  }

  /** Why a gene has no link, or "" if it has one. */
  reason(gene) {
    const own = this.own(gene);
    if (!own) return NOT_ANNOTATED;
    return this.scored ? this.loci.reasons[this.scores.statuses[own.row]] : "";
  }

  /** In TPM, or null where it is not known. */
  expressionOf(gene) {
    const code = this.expression[this.own(gene)?.row];
    return code ? (code - 1) / 10 : null;
  }

  topMotifs(gene) {
    const own = this.own(gene);
    if (!this.tfs || !own) return [];
    const [motifs, tenths] = this.tfs, top = motifs.length / this.genes.all.length;
    const places = range(own.row * top, (own.row + 1) * top).filter((at) => tenths[at] > 0);
    return places.map((at) => ({ name: this.loci.motifs[motifs[at]], z: tenths[at] / 10 }));
  }
}

/** What an element is to the gene that it is linked to. `isForeign` if it is only another gene's promoter. */
function roleOf(link) {
  const { gene, lane } = link, reach = lane.loci.promoter_reach;
  const isAt = (tss) => overlap(link, { start: tss - reach, end: tss + reach + 1 });
  if (isAt(lane.tssOf(gene))) return { words: "own promoter" };
  if ([...gene.allTss, gene.tss.abc].some(isAt)) return { words: "own alternative promoter", isAlternative: true };
  if (link.class !== "promoter") return { words: link.class };
  const owners = lane.genes.byChromosome.get(gene.chrom).filter((other) => other.hasPromoter && isAt(other.tss.abc));
  return { words: `promoter of ${owners.map(({ name }) => name).join(", ") || "another gene"}`, isForeign: true };
}
