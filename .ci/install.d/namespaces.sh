#!/bin/sh
# --runtime namespace builds its network with these.
set -eu
apt-get install -y -qq --no-install-recommends iproute2 nftables util-linux
