const report = await unpackRecord("data"), hasGenes = report.loci.samples.length > 0;
startChecks(report);
const variantNamed = await startAnalyses(hasGenes);
if (hasGenes) await startGeneView(report, variantNamed);
startPrinting();
for (const link of document.querySelectorAll("a[data-section]")) leadingTo({ section: link.dataset.section }, link);
scrollToSection();
document.body.dataset.ready = "true";
