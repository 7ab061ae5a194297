site_name: randplantfor
docs_dir: ..
site_dir: ../../build/site
exclude_docs: /site/
strict: true
theme: readthedocs
markdown_extensions:
  - toc: { permalink: true }
validation:
  anchors: warn
  omitted_files: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [../..]
          options:
            docstring_style: numpy
            docstring_section_style: list
            docstring_options: { warnings: false }
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            show_overloads: false
            separate_signature: true
nav:
  - Start:
      - Getting started: index.md
      - data.md
      - scikit-learn.md
  - Fit: [small-models.md, classification.md, counts.md, clustered.md]
  - Read and trust: [reading.md, uncertainty.md, checking.md, interactions.md]
  - Hand over: [hand-over.md, files.md]
  - Coming from R: [from-r.md, safeguards.md, validation.md]
  - Understand: [growth.md, pruning.md, performance.md]
  - Look up: [reference.md, changelog.md, contributing.md]
