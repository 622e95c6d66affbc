# This workflow has never been run. It has only been checked with actionlint.
name: Release archives

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  archive:
    strategy:
      fail-fast: false
      matrix:
        # SQLite needs cgo, so each archive is built on its own platform. An older Linux gives a program that runs on more.
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The version comes from the tags.
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: scripts/release
      - name: Try the archive
        run: |
          tar -xzf dist/glmflow-*.tar.gz -C "$RUNNER_TEMP" --strip-components=1
          "$RUNNER_TEMP/bin/glmflow" run health
      - uses: actions/upload-artifact@v4
        with:
          name: glmflow-${{ matrix.os }}
          path: dist/
          if-no-files-found: error
