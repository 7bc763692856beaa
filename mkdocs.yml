site_name: assocmem
site_description: Associative memories for Python, on a C++ core
site_dir: build/site
exclude_docs: __pycache__/
not_in_nav: /performance/

nav:
  - Overview: index.md
  - installing.md
  - conventions.md
  - Models:
      - text-memory.md
      - vectors.md
      - static-map.md
      - bloom-filter.md
      - graph.md
      - memory.md
      - choosing-a-hash.md
      - binary-memories.md
      - learning.md
      - transform.md
      - tpr.md
      - projection.md
  - With other tools:
      - saved-files.md
      - torch.md
      - dask.md
      - backend.md
  - performance.md
  - Reference:
      - reference/recall.md
      - reference/tables.md
      - reference/hashes.md
      - reference/transform.md
      - reference/runtime.md
      - reference/tpr.md
      - reference/projection.md
      - reference/sklearn.md
      - reference/torch.md
      - reference/dask.md
      - reference/plot.md
      - reference/backend.md
  - Contributing:
      - architecture.md
      - developing.md

theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]

markdown_extensions:
  - tables
  - toc: { permalink: true }
  - pymdownx.highlight
  - pymdownx.superfences

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            docstring_style: numpy
            docstring_section_style: list
            docstring_options: { warn_missing_types: false }
            filters: ["!^_", "^__(and|or|invert|le|contains|getitem)__$"]
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
