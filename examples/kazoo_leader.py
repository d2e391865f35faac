"""One contender in an election. The leader hands out job numbers, and no number may go out twice.

    zooquake test --zookeeper 3.9.6 --exec 'python3 examples/kazoo_leader.py' --copies 3 --model cas-register

With the argument `unfenced` it makes the usual mistake: it checks that it leads, and then writes.
"""

import itertools
import json
import os
import sys
import threading
import time

from kazoo.client import KazooClient, KazooState
from kazoo.exceptions import KazooException

COUNTER = "/example/last-job"
IS_FENCED = "unfenced" not in sys.argv

history = open(os.environ["ZOOQUAKE_HISTORY"], "w", buffering=1)  # Each line is flushed.
processes = itertools.count()
forever = {"max_tries": -1, "max_delay": 0.5}
client = KazooClient(os.environ["ZOOQUAKE_CONNECT"], connection_retry=forever, command_retry=forever)
deposed = threading.Event()
client.add_listener(lambda state: deposed.set() if state != KazooState.CONNECTED else None)


def record(process, kind, value):
    history.write(json.dumps({"process": process, "type": kind, "f": "cas", "value": value}) + "\n")


def write(lock, data):
    transaction = client.transaction()
    if IS_FENCED:
        # A leader whose session has expired does not know it yet, but its znode is gone.
        transaction.check(f"{lock.path}/{lock.node}", -1)
    transaction.set_data(COUNTER, data)
    return not any(isinstance(result, Exception) for result in transaction.commit())


def hand_out_a_number(lock):
    data = client.get(COUNTER)[0]
    last = int(data) if data else None
    change = [last, (last or 0) + 1]
    time.sleep(0.05)
    process = next(processes)
    record(process, "invoke", change)
    is_written = client.retry(write, lock, b"%d" % change[1])
    # A try that was refused may follow one that took effect and lost its reply.
    record(process, "ok" if is_written else "info", change)
    return is_written


def contend():
    client.start(timeout=3600)
    client.retry(client.ensure_path, COUNTER)
    while True:
        lock = client.Lock("/example/leader")
        try:
            lock.acquire()
            deposed.clear()
            while not deposed.is_set() and hand_out_a_number(lock):
                pass
        except KazooException as error:
            print("stepping down after", type(error).__name__, flush=True)
        lock.release()


contender = threading.Thread(target=contend, daemon=True)
contender.start()
contender.join(int(os.environ["ZOOQUAKE_SECONDS"]))
os._exit(0 if contender.is_alive() else 1)
