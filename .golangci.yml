version: "2"

linters:
  default: standard
  enable:
    - depguard
  settings:
    # Imports run one way. Each rule denies the module, and allows what its family may use:
    # docs/architecture.md draws them. Tests may cross families.
    depguard:
      rules:
        pipeline:
          files: ["${base-path}/pipeline/**"]
          list-mode: lax
          deny: &module
            - pkg: example.com/diffeolab/
              desc: imports run one way, as docs/architecture.md shows
          allow:
            - example.com/diffeolab/internal/invalid
            - example.com/diffeolab/internal/naming
            - example.com/diffeolab/internal/numeric/parallel
            - example.com/diffeolab/internal/program
            - example.com/diffeolab/pipeline
        # What a stage imports is part of its key, so it leaves the pipeline's machinery alone.
        stages:
          files: ["${base-path}/stages/*/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - example.com/diffeolab/internal
            - example.com/diffeolab/pipeline$
            - example.com/diffeolab/pipeline/content
            - example.com/diffeolab/pipeline/settings
            - example.com/diffeolab/pipeline/stagetest
            - example.com/diffeolab/stages/
        basics:
          files: ["${base-path}/internal/{frame,invalid,naming,numeric}/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - example.com/diffeolab/internal/numeric
        table:
          files: ["${base-path}/internal/table/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - example.com/diffeolab/internal/frame
            - example.com/diffeolab/internal/invalid
            - example.com/diffeolab/internal/naming
            - example.com/diffeolab/internal/numeric
            - example.com/diffeolab/internal/store/parquetcolumn
            - example.com/diffeolab/internal/table
        store:
          files: ["${base-path}/internal/store/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - example.com/diffeolab/internal/frame
            - example.com/diffeolab/internal/invalid
            - example.com/diffeolab/internal/naming
            - example.com/diffeolab/internal/numeric
            - example.com/diffeolab/internal/store
        format:
          files: ["${base-path}/internal/format/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - example.com/diffeolab/internal/format
            - example.com/diffeolab/internal/frame
            - example.com/diffeolab/internal/invalid
            - example.com/diffeolab/internal/naming
            - example.com/diffeolab/internal/numeric
            - example.com/diffeolab/internal/program
            - example.com/diffeolab/internal/store
            - example.com/diffeolab/internal/table
        ingest:
          files: ["${base-path}/internal/ingest/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - example.com/diffeolab/internal/format
            - example.com/diffeolab/internal/frame
            - example.com/diffeolab/internal/ingest
            - example.com/diffeolab/internal/invalid
            - example.com/diffeolab/internal/naming
            - example.com/diffeolab/internal/numeric
            - example.com/diffeolab/internal/store
            - example.com/diffeolab/internal/table
        dds:
          files: ["${base-path}/internal/dds/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - example.com/diffeolab/internal/dds
            - example.com/diffeolab/internal/format/rangefinder
            - example.com/diffeolab/internal/frame
            - example.com/diffeolab/internal/invalid
            - example.com/diffeolab/internal/naming
            - example.com/diffeolab/internal/numeric
            - example.com/diffeolab/internal/store
        embed:
          files: ["${base-path}/internal/embed/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - example.com/diffeolab/internal/dds
            - example.com/diffeolab/internal/embed
            - example.com/diffeolab/internal/frame
            - example.com/diffeolab/internal/invalid
            - example.com/diffeolab/internal/naming
            - example.com/diffeolab/internal/numeric
            - example.com/diffeolab/internal/store
            - example.com/diffeolab/internal/table
        sim:
          files: ["${base-path}/internal/sim/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - example.com/diffeolab/internal/dds
            - example.com/diffeolab/internal/format/rangefinder
            - example.com/diffeolab/internal/frame
            - example.com/diffeolab/internal/invalid
            - example.com/diffeolab/internal/naming
            - example.com/diffeolab/internal/numeric
            - example.com/diffeolab/internal/sim
            - example.com/diffeolab/internal/store
        chart:
          files: ["${base-path}/internal/chart/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - example.com/diffeolab/internal/chart
            - example.com/diffeolab/internal/dds/model
            - example.com/diffeolab/internal/dds/predict
            - example.com/diffeolab/internal/frame
            - example.com/diffeolab/internal/invalid
            - example.com/diffeolab/internal/naming
            - example.com/diffeolab/internal/numeric

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
