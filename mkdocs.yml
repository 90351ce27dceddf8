# `make docs` builds the manual into site/. The site loads nothing from other hosts.
site_name: cislink
site_description: Enhancer-gene links and TF affinities from chromatin accessibility
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight, search.suggest]
plugins: [search]
hooks: [scripts/site_pages.py]
markdown_extensions:
  - toc: { permalink: true }
  - pymdownx.highlight
  - pymdownx.superfences
validation:
  omitted_files: warn
  anchors: warn
nav:
  - Home: README.md
  - Getting started:
      - tutorial.md
      - concepts.md
      - usage.md
      - single-cell.md
      - recipes.md
      - hpc-and-cloud.md
      - migrating.md
  - Working with results:
      - report.md
      - analyses.md
      - compare.md
      - contrasts.md
      - tfs.md
      - variants.md
      - exports.md
      - python.md
  - Models:
      - methods.md
      - elements.md
      - contacts.md
      - crispr.md
      - e2g.md
      - motifs.md
  - Reference:
      - parameters.md
      - formats.md
      - output.md
      - limits.md
      - benchmarks.md
      - architecture.md
      - CHANGELOG.md
      - CITATIONS.md
