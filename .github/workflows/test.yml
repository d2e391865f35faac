name: test

on:
  push:
    branches-ignore: [zooquake-site]
  pull_request:

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container:
      # .ci/run expects Debian and root. Its container tests start a Docker engine, which takes privileges and a
      # /tmp that is no overlay.
      image: node:20-bookworm
      options: --init --privileged --volume /tmp
    steps:
      - uses: actions/checkout@v5
      # The checkout belongs to the runner's user, and the package's tests ask git for its files.
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: .ci/run
