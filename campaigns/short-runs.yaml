# 200 short runs over every workload, nemesis and runtime, for docs/figures.md. Run it from the project's folder,
# beside a container engine, and with kazoo for `python3`.
name: short-runs
# Starved nodes make false alarms and unknown verdicts likelier, so the machine is kept full.
parallel: 3
allow-known: true

targets:
  builtin: { builtin: true }
  3.9.7: { zookeeper: 3.9.7 }
  3.9.6: { zookeeper: 3.9.6 }
  3.8.6: { zookeeper: 3.8.6 }
  3.7.2: { zookeeper: 3.7.2 }
  3.6.4: { zookeeper: 3.6.4 }
  3.5.10: { zookeeper: 3.5.10 }
  3.4.14: { zookeeper: 3.4.14 }

tests:
  - targets: 3.9.7
    workloads:
      &each [
        mixed,
        ephemeral,
        register,
        tree,
        set,
        sequence,
        bank,
        list-append,
        session,
        watch,
        lock,
        edges,
        races,
        contract,
      ]
    nemeses:
      - [partition, pause]
      - [kill, restart]
      - [delay, clock]
      - [slow-disk, power-loss]
      - [disk-full, client-partition]
    time-limit: 10s

  - targets: [builtin, 3.9.7]
    workloads: [churn, watch]
    nemeses: [protocol, wipe, corrupt]
    time-limit: 10s

  - { targets: 3.9.7, workloads: [churn, watch, session, lock], nemeses: membership, time-limit: 10s }

  - { targets: builtin, runtimes: [process, simulation], workloads: *each, nemeses: all, time-limit: 10s }
  - { targets: 3.9.6, runtimes: container, workloads: *each, nemeses: all, time-limit: 10s }
  - { targets: 3.8.6, runtimes: namespace, workloads: *each, nemeses: all, time-limit: 10s }

  - targets: [3.8.6, 3.7.2, 3.6.4, 3.5.10, 3.4.14]
    workloads: [mixed, edges, races]
    nemeses: [none, all, membership]
    time-limit: 10s

  - { targets: [3.9.7, 3.8.6], workloads: quota, nemeses: [none, restart], rate: 30, time-limit: 10s }
  - { targets: [builtin, 3.9.7, 3.4.14], workloads: compatibility, nemeses: none, time-limit: 10s }

  - targets: [builtin, 3.9.7]
    exec: python3 examples/kazoo_leader.py
    copies: 3
    model: cas-register
    nemeses: clients
    time-limit: 30s
    repeat: 3
