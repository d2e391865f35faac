#!/bin/sh
# Java and Maven run and fetch ZooKeeper; the C compiler builds the shim; iproute2 and procps let tests look around.
set -eu
command -v jlink >/dev/null || apt-get install -y --no-install-recommends default-jdk-headless
command -v mvn >/dev/null || apt-get install -y --no-install-recommends maven
dpkg -s gcc libc6-dev iproute2 procps >/dev/null 2>&1 || apt-get install -y --no-install-recommends gcc libc6-dev iproute2 procps
# Debian's own ZooKeeper is one of the layouts of --zookeeper-home. Only zookeeperd would start a service.
dpkg -s zookeeper >/dev/null 2>&1 || apt-get install -y --no-install-recommends zookeeper
