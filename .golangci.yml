version: "2"

run:
  build-tags: [gms_pure_go]
  timeout: 15m

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, misspell, revive, unconvert, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
  settings:
    revive:
      rules:
        - name: exported
          arguments: [disableStutteringCheck]
        - name: package-comments
        - name: var-naming
        - name: indent-error-flow
        - name: receiver-naming
    depguard:
      # Imports point one way: cmd, integration, sql, engine, then functions, catalog and storage.
      rules:
        pebble:
          files: ["!${config-path}/storage/**", "!$test"]
          deny:
            - { pkg: github.com/cockroachdb/pebble, desc: only storage touches Pebble }
        sql:
          files: ["${config-path}/sql/**", "!$test"]
          deny:
            - { pkg: github.com/sequentdb/sequent/integration, desc: imports point down }
            - { pkg: github.com/twmb/franz-go, desc: sql reaches Kafka through an interface }
        # Inside the SQL front the compiler refuses the rest, as import cycles.
        statements:
          files: ["${config-path}/sql/server/internal/*/**", "!$test", "!**/sessiontest/**"]
          deny:
            - { pkg: github.com/sequentdb/sequent/sql/server/internal/define, desc: only the pipeline plans statements }
            - { pkg: github.com/sequentdb/sequent/sql/server/internal/write, desc: only the pipeline plans statements }
            - { pkg: github.com/sequentdb/sequent/sql/server/internal/show, desc: only the pipeline plans statements }
            - { pkg: github.com/sequentdb/sequent/sql/server/internal/explain, desc: only the pipeline plans statements }
            - { pkg: github.com/sequentdb/sequent/sql/server/internal/subscribe, desc: only the pipeline plans statements }
            - { pkg: github.com/sequentdb/sequent/sql/server/internal/backup, desc: only the pipeline plans statements }
        below-sql:
          files: ["${config-path}/engine/**", "${config-path}/functions/**", "${config-path}/catalog/**", "${config-path}/storage/**"]
          deny:
            - { pkg: github.com/sequentdb/sequent/integration, desc: imports point down }
            - { pkg: github.com/sequentdb/sequent/sql, desc: imports point down }
            - { pkg: github.com/dolthub, desc: the engine is handed a compiler }
            - { pkg: github.com/twmb/franz-go, desc: Kafka belongs to integration }
        below-engine:
          files: ["${config-path}/functions/**", "${config-path}/catalog/**", "${config-path}/storage/**"]
          deny:
            - { pkg: github.com/sequentdb/sequent/engine, desc: imports point down }
        storage:
          files: ["${config-path}/storage/**"]
          deny:
            - { pkg: github.com/sequentdb/sequent/catalog, desc: storage knows no definitions }
            - { pkg: github.com/sequentdb/sequent/functions, desc: storage knows no expressions }
        pure:
          files: ["${config-path}/functions/**", "${config-path}/catalog/**", "${config-path}/engine/sequence/**", "${config-path}/engine/temporal/**", "${config-path}/engine/machine/**", "${config-path}/sql/internal/rowpattern/**", "${config-path}/sql/internal/window/**", "${config-path}/sql/internal/reference/**"]
          deny:
            - { pkg: github.com/sequentdb/sequent/storage$, desc: these do no I/O }
