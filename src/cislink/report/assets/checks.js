// The table of checks, and the choice of the sample whose distributions are shown.

const SAMPLES_SIDE_BY_SIDE = 4, FEWEST_IN_CHART = 3, SAMPLES_AT_FIRST = 200;

/** Each kind of check, with what it `found` in each sample: {words, advice, value}. */
function checksByKind(samples) {
  const groups = new Map();
  for (const sample of samples) {
    for (const [group, name, words, expected, advice, scale] of sample.checks) {
      if (!groups.has(group)) groups.set(group, new Map());
      const kinds = groups.get(group), [value, low, high] = scale ?? [];
      if (!kinds.has(name)) kinds.set(name, { group, name, expected, low, high, found: new Map() });
      kinds.get(name).found.set(sample, { words, advice, value });
    }
  }
  return [...groups.values()].flatMap((kinds) => [...kinds.values()]);
}

function checkCell(found) {
  if (!found) return [{ class: "faint", title: "Does not apply to this sample" }, "–"];
  return [found.advice ? { class: "warn", title: found.advice } : {}, found.words];
}

const warningsOf = (sample) => sample.checks.filter(([, , , , advice]) => advice).length;

/** One row a check, for a few samples. */
function checksDown(samples, kinds) {
  const columns = [
    { title: "Check", left: true, value: (kind) => `${kind.group}: ${kind.name}`, cell: (kind) => [{}, checkName(kind, kinds)] },
    { title: "Expected", left: true, value: (kind) => kind.expected, cell: (kind) => [{ class: "faint" }, kind.expected] },
    ...samples.map((sample) =>
      ({ title: sample.name, value: (kind) => kind.found.get(sample)?.words, cell: (kind) => checkCell(kind.found.get(sample)) })),
  ];
  return { columns, rows: kinds, sortable: false };
}

/** One row a sample, for many. The checks that gave a warning come first. */
function checksAcross(samples, kinds) {
  const warns = (kind) => [...kind.found.values()].some((found) => found.advice);
  const columns = kinds.toSorted((a, b) => warns(b) - warns(a)).map(({ group, name, expected, found }) => ({
    group, title: name, note: expected,
    value: (sample) => found.get(sample)?.words,
    sorted: (sample) => found.get(sample)?.value ?? found.get(sample)?.words.replaceAll(",", ""),
    cell: (sample) => checkCell(found.get(sample)),
  }));
  const first = [{ title: "Sample", left: true, value: (sample) => sample.name }, { title: "Warnings", value: warningsOf }];
  return { columns: [...first, ...columns], rows: samples, limit: SAMPLES_AT_FIRST };
}

function startChecks(data) {
  const kinds = checksByKind(data.samples), samples = data.samples.toSorted((a, b) => warningsOf(b) - warningsOf(a));
  byId("check-details").hidden = !kinds.length;
  if (!kinds.length) return;
  const layout = samples.length > SAMPLES_SIDE_BY_SIDE ? checksAcross(samples, kinds) : checksDown(data.samples, kinds);
  refill(byId("check-table"), new DataTable({ id: "checks", file: "checks", title: "Checks", ...layout }).node);

  const choice = refill(byId("chart-sample"), samples.map(({ name }) => html("option", { value: name }, name)));
  tieChoice(choice, "sample");
  byId("across").hidden = samples.length < FEWEST_IN_CHART;
  watch(["sample", "charts"], () => {
    const chosen = samples[choice.selectedIndex];
    if (samples.length >= FEWEST_IN_CHART) refill(byId("check-chart"), checkChart(kinds, chosen));
    refill(byId("charts"), sampleCharts(data, chosen));
  });
}
