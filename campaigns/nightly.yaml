# What .github/workflows/nightly.yml runs. docs/campaigns.md describes the keys.
name: nightly
budget: 2h
# Open bugs of the catalog, which random faults meet now and then, are told by their cause and are no news.
allow-known: true

targets:
  # Our own server.
  builtin: { builtin: true }
  # These tags follow the newest release of each line.
  image-3.9: { image: "zookeeper:3.9" }
  image-3.8: { image: "zookeeper:3.8" }
  3.9.7: { zookeeper: 3.9.7 }
  3.8.6: { zookeeper: 3.8.6 }

tests:
  - targets: builtin
    workloads: &each [ephemeral, register, tree, set, sequence, bank, list-append, session, watch, lock, edges]
    nemeses: all
    time-limit: 60s

  - targets: builtin
    workloads: [races, churn, contract]
    nemeses: all
    time-limit: 60s

  - targets: 3.9.7
    workloads: [quota, contract]
    nemeses: [[restart, partition]]
    rate: 30
    time-limit: 60s

  - targets: [image-3.9, image-3.8]
    workloads: *each
    nemeses: &faults partition,pause,kill,restart,delay,clock,slow-disk,power-loss,disk-full
    time-limit: 60s

  - targets: [builtin, image-3.9, image-3.8]
    workloads: mixed
    nemeses: [*faults, [partition, pause], [kill, power-loss], [delay, slow-disk, clock]]
    time-limit: 2m

  - targets: [builtin, image-3.9, image-3.8]
    workloads: compatibility
    nemeses: none

  - targets: [builtin, 3.9.7]
    workloads: mixed
    nemeses: *faults
    nodes: 5
    time-limit: 2m

  - targets: builtin
    runtimes: simulation
    workloads: mixed
    nemeses: all
    repeat: 20

  - targets: 3.9.7
    workloads: mixed
    nemeses: [[membership, partition]]
    observers: 1
    time-limit: 2m

  - targets: 3.8.6
    upgrade-to: 3.9.7
    workloads: mixed
    nemeses: [none, partition]
    time-limit: 2m

scenarios:
  # Each bug must show on the release that had it, and not on its control.
  - ids: all
  - ids: all
    targets: builtin
    runtimes: simulation

hunts:
  - targets: [builtin, 3.9.7]
    time-limit: 20m
