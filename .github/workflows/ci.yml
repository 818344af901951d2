name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - name: Keep the compiled encoders
        uses: actions/cache@v4
        with:
          path: ~/.cache/afterwit
          key: encoders-${{ hashFiles('src/afterwit/encoders/*.py', 'constraints.txt') }}
      # Ubuntu's own pgvector is older than 0.8. With the link in place, .ci/run does not need micromamba.
      - name: Install PostgreSQL and pgvector
        run: |
          sudo apt-get update
          sudo apt-get install --yes postgresql-common
          sudo /usr/share/postgresql-common/pgdg/apt.postgresql.org.sh -y
          sudo apt-get install --yes postgresql-17 postgresql-17-pgvector
          ln -s /usr/lib/postgresql/17 "${TMPDIR:-/tmp}/afterwit-ci-postgresql"
      - run: .ci/run

  first-use:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 15
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install -c constraints.txt .
      - run: |
          afterwit retain "Mira keeps bees in Tartu."
          afterwit recall "Who keeps bees?" | grep Tartu

  deploy:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    env:
      AFTERWIT_API_KEY: only-for-this-run
      POSTGRES_PASSWORD: only-for-this-run
    steps:
      - uses: actions/checkout@v5
      - name: Check the chart
        run: |
          helm lint deploy/helm/afterwit --set image.repository=afterwit,existingSecret=afterwit
          helm template deploy/helm/afterwit --set image.repository=afterwit,existingSecret=afterwit
      - run: docker compose -f deploy/compose.yaml up --build --wait
      - name: Retain and recall
        run: |
          call() {
            curl --fail-with-body --oauth2-bearer "$AFTERWIT_API_KEY" "http://127.0.0.1:8888/v1/default/banks/ci/$1" --json "$2"
          }
          call memories '{"items": [{"content": "Mira keeps bees in Tartu."}]}'
          call memories/recall '{"query": "Who keeps bees?"}' | grep Tartu
      - if: failure()
        run: docker compose -f deploy/compose.yaml logs
