// The table of checks: one row a check, one column a sample.

const SAMPLES_IN_TABLE = 8;

function checkTable(samples) {
  const groups = new Map();
  samples.forEach((sample, column) => {
    for (const [group, name, found, expected, advice] of sample.checks) {
      const rows = groups.get(group) ?? groups.set(group, new Map()).get(group);
      const row = rows.get(name) ?? rows.set(name, { expected, cells: [] }).get(name);
      row.cells[column] = advice ? html("td", { class: "warn", title: advice }, `▲ ${found}`) : html("td", {}, found);
    }
  });
  const rows = [...groups].map(([group, own]) => [...own].map(([name, { expected, cells }], at) =>
    html("tr", { class: at ? "" : "first" },
      html("th", { scope: "row", class: "group" }, at === 0 && group),
      html("th", { scope: "row", class: "left" }, name),
      html("td", { class: "left faint wide" }, expected),
      samples.map((_, column) => cells[column] ?? html("td", { class: "faint" }, "–")))));
  const head = [heading("Check", { colspan: 2 }), heading("Expected", { class: "left wide" })];
  return table([head, samples.map((sample) => heading(sample.name))], rows);
}

function startChecks(data) {
  byId("check-details").hidden = !data.samples.some((sample) => sample.checks.length);
  const warned = (sample) => sample.checks.some((check) => check.at(-1));
  const samples = [...data.samples].sort((a, b) => warned(b) - warned(a));
  const choice = byId("chart-sample");
  const showCharts = () => byId("charts").replaceChildren(...sampleCharts(data, samples[choice.selectedIndex]));
  filled(choice, {}, samples.map((sample) => html("option", {}, sample.name))).onchange = showCharts;
  showCharts();
  pager(byId("check-pager"), samples, SAMPLES_IN_TABLE, (page) => byId("check-table").replaceChildren(checkTable(page)));
}
