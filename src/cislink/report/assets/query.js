// What the words in the search box mean: a gene, a region or a variant.

const SUGGESTIONS = 8, WIDEST_REGION = 5_000_000;
const folded = (words) => words.trim().toLowerCase().replace(/^(ens[a-z]*\d+)\.\d+(_\d+)?$/, "$1");
const chromosomeAlias = (name) => name.toLowerCase().replace(/^chr(?=.)/, "").replace(/^mt$/, "m");

const REGION = /^(\S+?)[:\s_-]\s*(\d+)\s*(?:[-–:_\s]|\.\.)\s*(\d+)$/;
// A position, perhaps with alleles: chr1:100, 1:100:A:G, chr1_100_A_G_b38, 1-100-A-G, chr1:100A>G.
const VARIANT = /^(\S+?)[:\s_-]\s*(\d+)(?:[:\s_-]*([acgtn]+)[:\s_>/-]+[acgtn]+(?:_b\d+)?)?$/i;

/** Insertions, deletions, changes and swaps of neighbours that turn one word into the other. */
function editDistance(a, b) {
  let [older, above] = [[], range(0, b.length + 1)];
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      row[j] = Math.min(above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] !== b[j - 1]));
      if (i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1]) row[j] = Math.min(row[j], older[j - 2] + 1);
    }
    [older, above] = [above, row];
  }
  return above[b.length];
}

class Finder {
  /** `annotations` are the samples' gene tables. `variantNamed(words)` gives the position of a variant in the analyses. */
  constructor(annotations, variantNamed) {
    Object.assign(this, { annotations, variantNamed });
    this.genes = new Map(annotations.toReversed().flatMap((genes) => [...genes.withId]));
    this.keys = [...this.genes.values()].map((gene) => ({ gene, name: gene.name.toLowerCase(), id: folded(gene.id) }));
    const chromosomes = annotations.flatMap((genes) => [...genes.byChromosome.keys()]);
    this.chromosomes = new Map(chromosomes.toReversed().map((chrom) => [chromosomeAlias(chrom), chrom]));
  }

  /** The genes with this ID or symbol: one spelt exactly so first, then protein-coding ones. */
  called(words) {
    const key = folded(words), found = this.keys.filter(({ name, id }) => name === key || id === key).map(({ gene }) => gene);
    const merit = (gene) => 4 * (gene.id === words) + 2 * (gene.name === words) + gene.isCoding;
    return found.sort((a, b) => merit(b) - merit(a));
  }

  /** The shortest words that find only this gene. */
  wordsFor(gene) {
    return this.called(gene.name).length === 1 ? gene.name : gene.id;
  }

  /** Genes that begin with these words, then those that are a typing error away or hold them. */
  similar(words) {
    const key = folded(words), allowed = key.length > 5 ? 2 : 1;
    const unlikeness = ({ name, id }) => {
      if (name.startsWith(key) || id.startsWith(key)) return 0;
      const edits = Math.abs(name.length - key.length) <= allowed ? editDistance(name, key) : Infinity;
      if (edits <= allowed) return edits;
      return key.length > 2 && name.includes(key) ? 3 : Infinity;
    };
    const found = this.keys.map((own) => [unlikeness(own), own.gene]).filter(([how]) => how < Infinity);
    found.sort(([a, one], [b, other]) => a - b || other.isCoding - one.isCoding || one.name.length - other.name.length);
    return found.slice(0, SUGGESTIONS).map(([, gene]) => gene);
  }

  /** {focus, namesakes}, or {problem, similar}. A focus is {chrom, name} with either `gene` or `region`. */
  find(words) {
    const [gene, ...namesakes] = this.called(words);
    if (gene) return { focus: { gene, chrom: gene.chrom, name: gene.name }, namesakes };
    const known = this.variantNamed(words), place = this.place(known ?? words.replaceAll(",", ""));
    if (place?.focus && known) place.focus.name = `${words} (${place.focus.name})`;
    if (place) return place;
    if (/^rs\d+$/i.test(words)) return { problem: `${words} is not among this report's variants. Search for its position, as in chr1:12345.` };
    return { problem: `No gene is called “${words}”.`, similar: this.similar(words) };
  }

  /** Regions are read as the tables print them, from 0. A variant's position counts from 1. */
  place(words) {
    const [asRegion, asVariant] = [REGION, VARIANT].map((pattern) => words.match(pattern));
    // In scaffold_12:100, only the second pattern finds the chromosome.
    const known = (match) => match && this.chromosomes.get(chromosomeAlias(match[1]));
    const match = [asRegion, asVariant].find(known) ?? asRegion ?? asVariant, [, name, first, rest] = match ?? [], chrom = known(match);
    if (!chrom) return name && words.includes(":") ? { problem: `These results have no chromosome “${name}”.` } : null;
    if (match === asVariant || first === rest) {
      const region = { start: first - 1, end: first - 1 + (match === asVariant && rest ? rest.length : 1) };
      return { focus: { chrom, region, isVariant: true, name: `${chrom}:${whole(+first)}` } };
    }
    const region = { start: +first, end: +rest };
    if (region.end < region.start) return { problem: "This region ends before it starts." };
    if (region.end - region.start > WIDEST_REGION) return { problem: `Give a region of at most ${length(WIDEST_REGION)}.` };
    return { focus: { chrom, region, name: spellPlace(chrom, region) } };
  }
}
