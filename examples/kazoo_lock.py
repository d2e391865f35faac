"""Workers take turns at kazoo's lock to raise a counter, while zooquake breaks things.

    zooquake test --zookeeper 3.9.6 --exec 'python3 examples/kazoo_lock.py' --model cas-register

Nothing but the lock keeps two workers from raising the same number, so each rise is recorded as a compare-and-set.
"""

import itertools
import json
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from kazoo.client import KazooClient
from kazoo.exceptions import KazooException
from kazoo.handlers.threading import KazooTimeoutError

WORKERS = 3
COUNTER = "/example/counter"
PATIENCE_SECONDS = 2

deadline = time.monotonic() + int(os.environ["ZOOQUAKE_SECONDS"])
history = open(os.environ["ZOOQUAKE_HISTORY"], "w", buffering=1)
recording = threading.Lock()
processes = itertools.count()


def record(process, kind, f, value):
    # The order of the lines is the order in time: one goes out before a request, and one after its answer.
    with recording:
        print(json.dumps({"process": process, "type": kind, "f": f, "value": value}), file=history)


def connect():
    client = KazooClient(os.environ["ZOOQUAKE_CONNECT"], connection_retry={"max_tries": -1, "max_delay": 0.5})
    client.start_async()
    return client


def raise_counter(client, lock):
    number = int(client.get_async(COUNTER).get(timeout=PATIENCE_SECONDS)[0])
    time.sleep(0.02)
    transaction = client.transaction()
    # The fence. A holder whose session has expired does not know it yet, but its node is gone.
    transaction.check(f"{lock.path}/{lock.node}", -1)
    transaction.set_data(COUNTER, b"%d" % (number + 1))

    process, change = next(processes), [number, number + 1]
    record(process, "invoke", "cas", change)
    outcome = "info"  # Without an answer, it may or may not have happened.
    try:
        results = transaction.commit_async().get(timeout=PATIENCE_SECONDS)
        outcome = "fail" if any(isinstance(result, Exception) for result in results) else "ok"
    finally:
        record(process, outcome, "cas", change)
    return outcome == "ok"


def work(_):
    rises = 0
    while time.monotonic() < deadline:
        client = connect()
        try:
            while not client.connected and time.monotonic() < deadline:
                time.sleep(0.05)
            lock = client.Lock("/example/lock")
            while time.monotonic() < deadline and lock.acquire(timeout=PATIENCE_SECONDS):
                rises += raise_counter(client, lock)
                lock.release()
        except (KazooException, KazooTimeoutError) as error:
            # After an error it is not known whether our node is still in the queue. It goes with the session.
            print("starting over after", type(error).__name__, flush=True)
        finally:
            client.stop()
            client.close()
    return rises


def create_counter():
    client = connect()
    process = next(processes)
    record(process, "invoke", "write", 0)
    while True:
        try:
            client.exists(COUNTER) or client.create(COUNTER, b"0", makepath=True)
            break
        except KazooException:
            time.sleep(0.05)
    record(process, "ok", "write", 0)
    client.stop()
    client.close()


create_counter()
with ThreadPoolExecutor(WORKERS) as pool:
    total = sum(pool.map(work, range(WORKERS)))
print("the counter rose", total, "times")
raise SystemExit(0 if total > 0 else "No worker ever got the lock.")
