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
  - Getting started: index.md
  - data.md
  - growth.md
  - pruning.md
  - reading.md
  - checking.md
  - classification.md
  - counts.md
  - clustered.md
  - interactions.md
  - from-r.md
  - validation.md
  - scikit-learn.md
  - files.md
  - hand-over.md
  - performance.md
  - reference.md
  - contributing.md
  - changelog.md
