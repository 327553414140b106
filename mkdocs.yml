site_name: Visgauge
site_description: Fast, exact scoring for the HPatches and salient object detection benchmarks
strict: true
exclude_docs: |
  tools/
  __pycache__/
hooks: [docs/tools/hooks.py]
# Links name files, so that the site works from a disk.
use_directory_urls: false

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  # The usual fonts would be fetched from the network.
  font: false
  features: [navigation.sections, navigation.footer, content.code.copy]

extra_css: [style.css]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            heading_level: 3
            show_root_heading: true
            show_source: false
            separate_signature: true
            show_signature_annotations: true
            docstring_section_style: list
            members_order: source
            # "Returns" is prose here, and not a list of named values.
            docstring_options: { returns_multiple_items: false, returns_named_value: false }

markdown_extensions:
  - tables
  - toc: { permalink: true }
  - pymdownx.arithmatex: { generic: true }
  - pymdownx.highlight
  - pymdownx.superfences

nav:
  - Home: index.md
  - Tutorials:
      - Salient object detection: tutorial-saliency.md
      - HPatches: tutorial-hpatches.md
  - How to:
      - Score in a training loop: training-loop.md
      - Score a video dataset: videos.md
      - Run a checkpoint: networks.md
      - Score features or a matcher: sequences.md
      - Make a paper's tables: paper.md
      - Start from the gallery: gallery.md
      - Get the datasets: datasets.md
      - Use a cluster: clusters.md
      - Come from another tool: migrating.md
  - Protocols and measures:
      - Saliency: saliency.md
      - Saliency measures: measures.md
      - HPatches patches: hpatches.md
  - More on saliency:
      - folders.md
      - pixels.md
      - models.md
      - analyses.md
  - More on HPatches:
      - descriptors.md
      - building.md
  - Reference:
      - glossary.md
      - commands.md
      - api.md
      - results.md
      - report.md
      - speed.md
  - For developers:
      - extending.md
      - own-benchmark.md
      - development.md
