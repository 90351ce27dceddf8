// The table of the motifs that stand out at a gene.

function tfTable(gene, lanes, loci) {
  const rows = lanes.filter(({ lane }) => lane.tfs).map(({ lane }) => ({ name: lane.name, tfs: lane.topMotifs(gene) }));
  const ranked = loci.samples.filter((sample) => sample.tfs !== null).length;
  const limit = ranked > 0 && rows.length < lanes.length && ` Only the first ${counted(ranked, "sample")} of the run got this ranking.`;
  const columns = range(0, largest([0, ...rows.map(({ tfs }) => tfs.length)])).flatMap((at) => [
    { group: `Rank ${at + 1}`, title: "TF", left: true, value: ({ tfs }) => tfs[at]?.name },
    { group: `Rank ${at + 1}`, title: "z", value: ({ tfs }) => tfs[at]?.z.toFixed(1) },
  ]);
  if (!columns.length && !limit) return [];
  const title = "Top transcription factors", first = { title: "Sample", left: true, value: ({ name }) => name };
  const table = new DataTable({ id: "tfs", file: `${gene.name}.tfs`, title, columns: [first, ...columns], rows, sortable: false });
  return [html("h3", {}, title), html("p", { class: "note" }, loci.tf_note, limit), columns.length > 0 && table.node];
}
