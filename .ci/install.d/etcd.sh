#!/bin/sh
# etcd is the second system, in examples/etcd. Its package is unpacked and not installed, which would start a service.
set -eu
command -v etcd >/dev/null && exit
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
(cd "$folder" && apt-get download -qq etcd-server && dpkg -x etcd-server_*.deb . && install usr/bin/etcd /usr/local/bin/)
