#!/bin/sh
# Chromium opens the pages. From conda-forge come actionlint, and a second Node for the package's tests.
set -eu
command -v chromium >/dev/null || apt-get install -y --no-install-recommends chromium fonts-dejavu-core
tools=/opt/zooquake-ci
[ -x $tools/bin/actionlint ] || micromamba create -y -q -p $tools -c conda-forge actionlint shellcheck nodejs=24
for tool in actionlint shellcheck; do ln -sf $tools/bin/$tool /usr/local/bin/$tool; done
ln -sf $tools/bin/node /usr/local/bin/node24
