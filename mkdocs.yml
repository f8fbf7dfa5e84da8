site_name: mastotherm
site_description: From breast thermograms and diagnoses to a validated classifier
strict: true
use_directory_urls: false # so that the site also works when it is opened from a folder

theme:
  name: readthedocs
  navigation_depth: 3

extra_css: [style.css]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            filters: ["!^_"]
            merge_init_into_class: true
            show_bases: false
            show_object_full_path: true
            show_root_heading: true
            show_source: false

nav:
  - Start:
      - index.md
      - tutorial.md
      - limits.md
      - results.md
  - Guides:
      - importing.md
      - checking.md
      - annotate.md
      - temperatures.md
      - evaluation.md
      - audit.md
      - method.md
      - scoring.md
      - scoring-app.md
      - recalibration.md
      - sequences.md
      - networks.md
      - python.md
      - publishing.md
      - scale.md
  - Reference:
      - commands.md
      - api.md
      - reports.md
      - formats.md
      - renders.md
      - layouts.md
      - tables.md
      - circles.md
      - checks.md
      - locator.md
      - method-details.md
      - statistics.md
      - features.md
      - biomarkers.md
  - For developers:
      - architecture.md
      - development.md
