// A link's strength, as analysis/strength/strengths.py defines it. The page holds its factors, since the products would double its size.

/** `sample` has {activity, promoter, pseudocount}; `loop` is the Hi-C contact over that from distance. */
function strengthTerms(rules, element, gene, loop, sample) {
  const nearness = (tss) => rules.shortest / Math.max(element.start - tss, tss - element.end + 1, rules.shortest);
  const contact = (loop * gene.allTss.reduce((sum, tss) => sum + nearness(tss), 0)) / gene.allTss.length;
  const strengthWith = (pseudocount) => (sample.activity * contact * (sample.promoter + pseudocount)) / (1 + pseudocount);
  return { ...sample, contact, strengthWith, strength: strengthWith(rules.closed) };
}

/** The ratio of two strengths, with the pseudocount of the noisier sample. */
function foldOver(rules, ours, theirs) {
  const pseudocount = Math.max(ours.pseudocount, theirs.pseudocount), floor = pseudocount * Math.max(ours.contact, theirs.contact);
  const [above, below] = [ours, theirs].map((terms) => terms.strengthWith(Math.max(pseudocount, rules.closed)) + floor);
  return above / below;
}
