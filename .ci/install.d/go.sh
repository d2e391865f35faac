#!/bin/sh
# go-zookeeper reads the four-letter commands of our own server.
set -eu
command -v go >/dev/null || apt-get install -y --no-install-recommends golang-go
