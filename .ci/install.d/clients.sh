#!/bin/sh
# kazoo runs the example of a user's own client, and tests our own server.
set -eu
dpkg -s python3-kazoo >/dev/null 2>&1 || apt-get install -y --no-install-recommends python3-kazoo
# pip fetches the releases of kazoo that --client tests.
python3 -c 'import pip' 2>/dev/null || apt-get install -y --no-install-recommends python3-pip
