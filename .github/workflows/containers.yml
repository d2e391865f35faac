# The container tests on the published images, and on the runner's own engine. `.ci/run` has only stand-ins for them.
name: containers

on:
  push:
    branches-ignore: [zooquake-site]
  pull_request:

permissions:
  contents: read

concurrency:
  group: containers-${{ github.ref }}
  cancel-in-progress: true

jobs:
  published-images:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - run: npm ci --no-audit --no-fund
      # The tests count the lines that a run prints, and zooquake never pulls the compiler's image.
      - run: for image in node:20-slim gcc:14 eclipse-temurin:17-jre zookeeper:3.9.6; do docker pull --quiet "$image"; done
      - run: node dist/cli/main.js doctor
      # As root, so that the runs can have a network namespace of their own. The registry's tests need .ci/with-docker.
      - run: sudo --preserve-env env "PATH=$PATH" npx vitest run container.docker engines.docker runs.docker
      # Java 8 on Debian, and a JRE from before Linux 6.12.
      - run: |
          for release in 3.4.14 3.8.0; do
            node dist/cli/main.js test --image "zookeeper:$release" --workload register --nemesis kill,clock,power-loss --time-limit 20s
          done
