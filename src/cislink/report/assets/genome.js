// Genes, elements and links, from the blocks that report/gene_search.py wrote.

const CLASSES = ["promoter", "genic", "intergenic"];

/** Each chromosome's first row and the row after its last. */
function chromosomeRows(runs) {
  let first = 0;
  return new Map(runs.map(([count, chrom]) => [chrom, [first, (first += count)]]));
}

/** Where each of several lists begins, from their lengths. */
function firstsOf(counts) {
  const firsts = new Uint32Array(counts.length + 1);
  counts.forEach((count, at) => (firsts[at + 1] = firsts[at] + count));
  return firsts;
}

const genesOf = once((sample) => sample.genes, async (sample) => {
  const { ids, names, runs } = await unpackRecord(sample.gene_names);
  const [steps, lengths, minus, offsets, coding, inAbc, tssCounts, tssGaps] = await unpackArrays(sample.genes);
  const starts = fromSteps(steps), firstTss = firstsOf(tssCounts), all = [], byChromosome = new Map();
  for (const [chrom, rows] of chromosomeRows(runs)) {
    for (const row of range(...rows)) {
      const start = starts[row], end = start + lengths[row], first = minus[row] ? end - 1 : start;
      let position = first;
      all.push({
        row, id: ids[row], name: names[row], chrom, start, end, minus: minus[row], isCoding: coding[row], hasPromoter: inAbc[row],
        tss: { gabc: first, abc: first + signed(offsets[row]) },
        allTss: range(firstTss[row], firstTss[row + 1]).map((at) => (position += signed(tssGaps[at]))),
      });
    }
    byChromosome.set(chrom, all.slice(...rows));
  }
  return { all, byChromosome, withId: new Map(all.map((gene) => [gene.id, gene])) };
});

/** The elements on which all samples are compared: the samples' own, merged where they overlap. */
const commonElementsOf = once((loci) => loci.common, async (loci) => {
  const [steps, widths] = await unpackArrays(loci.common), starts = fromSteps(steps);
  return (row) => ({ start: starts[row], end: starts[row] + widths[row] });
});

const elementsOf = once(([, sample]) => sample.elements, async ([loci, sample]) => {
  const [steps, startOffsets, endOffsets, classes] = await unpackArrays(sample.elements), commonAt = await commonElementsOf(loci);
  const common = fromSteps(steps), rows = chromosomeRows(await unpackRecord(sample.element_runs));
  const at = (row) => {
    const { start, end } = commonAt(common[row]);
    return { row, common: common[row], class: CLASSES[classes[row]], start: start + signed(startOffsets[row]), end: end + signed(endOffsets[row]) };
  };
  return { at, commonAt, within: (chrom, region) => range(...(rows.get(chrom) ?? [0, 0])).filter((row) => overlap(at(row), region)).map(at) };
});

const arraysOf = once((block) => block, unpackArrays);

const linksOf = once((scored) => scored.links, async (scored) => {
  const [counts, steps, scores, loops, statuses] = await unpackArrays(scored.links);
  return { firsts: firstsOf(counts), elements: fromSteps(steps), scores, loops, statuses };
});
