#!/bin/sh
# For .ci/with-docker, which starts an engine of its own. The shim is also tried against musl, as in Alpine images.
set -eu
command -v dockerd >/dev/null && command -v iptables >/dev/null ||
  apt-get install -y --no-install-recommends docker.io iptables
command -v musl-gcc >/dev/null || apt-get install -y --no-install-recommends musl-tools
