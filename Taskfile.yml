version: "3"

vars:
  # The packages that have assembly, which are also tested as arm64.
  ASSEMBLY: ./internal/numeric/...
  # The packages that share state between goroutines, and whose tests stay quick under the race detector.
  CONCURRENT: >-
    ./pipeline/runner ./pipeline/cache ./pipeline/content
    ./internal/numeric/parallel ./internal/ingest/framestream

tasks:
  default:
    cmd: task --list
    silent: true

  build:
    desc: Build bin/diffeolab
    env: { CGO_ENABLED: "0" }
    cmd: go build -o bin/ ./cmd/diffeolab

  test:
    desc: Run the tests
    cmd: go test {{.CLI_ARGS}} ./...

  test:race:
    desc: Test the concurrent packages under the race detector (needs a C compiler)
    env: { CGO_ENABLED: "1" }
    cmd: go test -race {{.CLI_ARGS}} {{.CONCURRENT}}

  test:arm64:
    desc: Test the NEON kernels under qemu-user
    env: { GOARCH: arm64 }
    cmd: go test -exec qemu-aarch64 {{.ASSEMBLY}}

  test:slurm:
    desc: Run the tests with a one-node Slurm cluster up
    cmds:
      - task: slurm:start
      - defer: { task: slurm:stop }
      - SLURM_CONF="$(bash .ci/slurm config)" go test {{.CLI_ARGS}} ./...

  fuzz:
    desc: Fuzz each parser in turn under a memory cap, on Linux (task fuzz TIME=10s ONLY=usertable WORKERS=1)
    vars:
      TIME: '{{.TIME | default "3m"}}'
      # KiB for each process. A record may have 1 GiB, and a table's numbers 2 GiB.
      CAP: '{{.CAP | default "4194304"}}'
      TARGETS:
        sh: grep -ro --include='*_test.go' '^func Fuzz[A-Za-z0-9]*' cmd internal pipeline stages | sed 's/func //' | grep -e '{{.ONLY}}' | sort
    cmds:
      - for: { var: TARGETS }
        cmd: >-
          bash -c 'ulimit -d {{.CAP}} && go test ./{{dir (first (splitList ":" .ITEM))}} -run "^$"
          -fuzz "^{{last (splitList ":" .ITEM)}}$" -fuzztime {{.TIME}} -fuzzminimizetime 10x {{if .WORKERS}}-parallel {{.WORKERS}}{{end}}'

  slurm:start:
    desc: Start a one-node Slurm cluster on loopback (as root)
    cmd: bash .ci/slurm start

  slurm:stop:
    desc: Stop that cluster
    cmd: bash .ci/slurm stop

  lint:
    desc: Check formatting, run the linters, and check the direction of imports
    cmds:
      - unformatted="$(gofmt -l .)"; test -z "$unformatted" || { echo "$unformatted"; exit 1; }
      - go vet ./...
      - golangci-lint run
      - task: lint:python

  lint:python:
    desc: Run ruff on all Python files, and mypy on those that are not tests
    cmds:
      - ruff check --no-cache .
      # Libraries are left out, so that the result does not depend on which are installed.
      - >-
        mypy --disallow-untyped-defs --no-site-packages --ignore-missing-imports --explicit-package-bases
        --exclude /testdata/ --exclude-gitignore --cache-dir /dev/null .

  docs:
    desc: Regenerate docs/reference.md
    cmd: go test ./cmd/diffeolab -run TestReference -update

  bench:
    desc: Time each feature beside its peers (task bench -- -bench Pipeline for one)
    cmd: go test ./internal/bench -run '^$' -bench . -benchtime 3x -timeout 3h {{.CLI_ARGS}}

  reproduce:
    desc: Regenerate results/ and figures/
    cmd: go run ./cmd/diffeolab run {{.CLI_ARGS}}

  data:
    desc: Fetch the public recordings of real-data and fresh-data into recordings/
    cmd: bash experiments/recordings/fetch.sh

  check:
    desc: Recompute every reproduction, and compare with results/
    cmd: go run ./cmd/diffeolab run --check {{.CLI_ARGS}}

  dist:
    desc: Build archives for Linux, macOS and Windows in dist/
    cmds:
      - rm -rf dist
      - for:
          matrix:
            OS: [linux, darwin, windows]
            ARCH: [amd64, arm64]
        task: archive
        vars: { GOOS: "{{.ITEM.OS}}", GOARCH: "{{.ITEM.ARCH}}" }

  archive:
    internal: true
    vars:
      VERSION: { sh: git describe --tags --always --dirty }
      NAME: diffeolab-{{.VERSION}}-{{.GOOS}}-{{.GOARCH}}
    cmds:
      - CGO_ENABLED=0 GOOS={{.GOOS}} GOARCH={{.GOARCH}} go build -trimpath -ldflags "-s -w -X main.version={{.VERSION}}" -o dist/{{.NAME}}/ ./cmd/diffeolab
      - cp -R LICENSE README.md docs dist/{{.NAME}}/
      - cd dist && {{if eq .GOOS "windows"}}zip -qr {{.NAME}}.zip{{else}}tar -czf {{.NAME}}.tar.gz{{end}} {{.NAME}}
      - rm -r dist/{{.NAME}}
