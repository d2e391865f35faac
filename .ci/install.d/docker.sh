#!/bin/sh
# For .ci/with-docker, which starts an engine of its own. The shim is also tried against musl, as in Alpine images, and built for arm64.
set -eu
command -v dockerd >/dev/null && command -v iptables >/dev/null ||
  apt-get install -y --no-install-recommends docker.io iptables
command -v musl-gcc >/dev/null || apt-get install -y --no-install-recommends musl-tools
command -v aarch64-linux-gnu-gcc >/dev/null ||
  apt-get install -y --no-install-recommends gcc-aarch64-linux-gnu libc6-dev-arm64-cross
# A real registry, for the tests of pulls. Its package is unpacked and not installed, which would start a service.
command -v docker-registry >/dev/null && exit
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
(cd "$folder" && apt-get download -qq docker-registry && dpkg -x docker-registry_*.deb . &&
  install usr/bin/docker-registry /usr/local/bin/)
