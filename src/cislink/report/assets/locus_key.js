// The key below the locus figure.

const FOREIGN_DASHES = "1.5 2.5", VARIANT_COLOUR = WARN, REGION_GROUND = "#fdf1dc";

function keyEntries({ model, measure, focus, hasCoding }) {
  const arc = (dashes) => svg("path", { d: "M0,2A9,11 0 0 1 18,2", fill: "none", stroke: model.colour, "stroke-width": 1.8, "stroke-dasharray": dashes });
  const bar = (fill) => svg("rect", { x: 7, y: -9, width: 5, height: 11, fill });
  const gene = (fill) => svg("rect", { y: -7, width: 18, height: 6, fill });
  const upright = (stroke, more) => line(9, -10, 9, 3, stroke, more);
  return [
    model && [arc(), `${model.name} link (height: ${measure})`],
    model && [arc(FOREIGN_DASHES), "Link to another gene's promoter"],
    model && [bar(model.colour), "Linked element"],
    [bar(GREY), `${model ? "Other element" : "Element"} (depth: activity)`],
    [gene(INK), focus.gene ? "This gene" : "Linked gene"],
    [tssMark(9, -7), "Its TSSs"],
    hasCoding && [gene(FAINT), "Protein-coding gene"],
    [gene(hasCoding ? OTHER_GENE : FAINT), "Other gene"],
    focus.gene && [upright(GREY, { "stroke-dasharray": "2 3" }), "TSS where arcs start"],
    focus.isVariant && [upright(VARIANT_COLOUR), "The variant"],
    focus.region && !focus.isVariant && [svg("rect", { y: -10, width: 18, height: 13, fill: REGION_GROUND }), "The region"],
    [null, "All samples share these square-root scales."],
  ].filter(Boolean);
}

/** The entries flow into as many lines as the width needs. */
function locusKey(locus, top, width) {
  let [x, y] = [0, top];
  const marks = keyEntries(locus).map(([mark, words]) => {
    const room = 40 + 5.8 * words.length;
    if (x && x + room > width) [x, y] = [0, y + 18];
    const entry = svg("g", { transform: `translate(${x},${y})` }, mark, label(mark ? 23 : 0, 0, words, "start", { "font-size": 11 }));
    x += room;
    return entry;
  });
  return { marks: svg("g", { class: "key" }, marks), bottom: y + 8 };
}
