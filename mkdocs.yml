# Zensical reads this file. `make docs` runs it, after docs/generate_pages.py.
site_name: minent
docs_dir: build/docs
site_dir: build/site
use_directory_urls: false # so that the site also opens from disk

theme:
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            docstring_section_style: list
            docstring_options: { returns_multiple_items: false, returns_named_value: false }
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_overloads: false
            show_root_heading: true
            show_source: false
            line_length: 100
            filters:
              - "!^_"
              # These are shared among minent's own modules.
              - "!^(get_state|from_state|from_table|take_rows|key_table|replace_keys|read_text|iterate_sentence_blocks|compute_empty_flags|get_scorer|get_lexicon|rewind_sources)$"

nav:
  - Home: index.md
  - tutorial.md
  - theory.md
  - Guides:
      - training.md
      - text.md
      - phrases.md
      - vectors.md
      - models.md
      - items.md
      - graphs.md
      - documents.md
      - maps.md
      - tsne.md
      - layout.md
      - retraining.md
      - scale.md
      - pipelines.md
      - migrating.md
  - Reference:
      - api/word-vectors.md
      - api/keyed-vectors.md
      - api/text.md
      - api/items-and-graphs.md
      - api/documents.md
      - api/maps.md
      - api/layout.md
      - api/info.md
      - api/types.md
      - commands.md
      - tables.md
      - files.md
  - Project:
      - benchmarks.md
      - architecture.md
      - contributing.md
      - changelog.md
