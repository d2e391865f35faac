# What .github/workflows/nightly.yml runs. docs/campaigns.md describes the keys.
name: nightly
budget: 2h

targets:
  # Our own server.
  builtin: { builtin: true }
  # These tags follow the newest release of each line.
  image-3.9: { image: "zookeeper:3.9" }
  image-3.8: { image: "zookeeper:3.8" }
  3.9.6: { zookeeper: 3.9.6 }
  3.8.6: { zookeeper: 3.8.6 }

tests:
  - targets: builtin
    workloads: &each [ephemeral, register, tree, set, sequence, bank, list-append, session, watch, lock]
    nemeses: all
    time-limit: 60s

  - targets: builtin
    workloads: races
    nemeses: all
    time-limit: 60s

  # All but disk-full. That meets ZOOKEEPER-4882, whose lost writes cannot be expected without hiding all others.
  - targets: [image-3.9, image-3.8]
    workloads: *each
    nemeses: &faults partition,pause,kill,restart,delay,clock,slow-disk,power-loss
    time-limit: 60s

  - targets: [builtin, image-3.9, image-3.8]
    workloads: mixed
    nemeses: [*faults, [partition, pause], [kill, power-loss], [delay, slow-disk, clock]]
    time-limit: 2m

  - targets: [builtin, image-3.9, image-3.8]
    workloads: compatibility
    nemeses: none

  - targets: [builtin, 3.9.6]
    workloads: mixed
    nemeses: *faults
    nodes: 5
    time-limit: 2m

  - targets: builtin
    runtimes: simulation
    workloads: mixed
    nemeses: all
    repeat: 20

  - targets: 3.9.6
    workloads: mixed
    nemeses: [[membership, partition]]
    observers: 1
    time-limit: 2m

  - targets: 3.8.6
    upgrade-to: 3.9.6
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
  - targets: [builtin, 3.9.6]
    time-limit: 20m

# Open bugs that random faults meet now and then. Each is told by its own words, so that it hides no other.
expected:
  - reason: ZOOQUAKE-1, a follower killed during catch-up never starts again
    targets: &releases [image-3.9, image-3.8, 3.9.6, 3.8.6]
    anomalies: failed-restart
    containing: is older than the last zxid
    sometimes: true

  - reason: ZOOKEEPER-2332, an empty log stops a server from starting
    targets: [image-3.8, 3.8.6]
    anomalies: failed-restart
    containing: FileHeader.deserialize
    sometimes: true

  - reason: ZOOKEEPER-4882, a passing disk error leaves a hole in the log
    targets: *releases
    anomalies: failed-restart
    containing: Committed proposal cached out of order
    sometimes: true

  - reason: ZOOQUAKE-4, a change of ACL during a snapshot stops a server from starting
    targets: *releases
    anomalies: failed-restart
    containing: Failed to fetch acls
    sometimes: true

  - reason: ZOOQUAKE-5, a follower killed just after a snapshot transfer never starts again
    targets: *releases
    anomalies: failed-restart
    containing: currentEpoch.tmp
    sometimes: true

  # Only the races of a hunt meet these two.
  - reason: ZOOQUAKE-2, deleting an empty node is refused as not empty
    targets: 3.9.6
    anomalies: false-not-empty
    containing: /races/
    sometimes: true

  - reason: ZOOQUAKE-3, a write passes an ACL that forbids it
    targets: 3.9.6
    anomalies: acl-violation
    containing: /races/
    sometimes: true
