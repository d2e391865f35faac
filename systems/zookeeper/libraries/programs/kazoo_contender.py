"""kazoo's Election, Lock, ReadLock, WriteLock and TreeCache, under the commands of contender.ts."""

import collections
import hashlib
import json
import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from kazoo.client import KazooClient
from kazoo.exceptions import KazooException
from kazoo.handlers.threading import KazooTimeoutError
from kazoo.recipe.cache import TreeCache

SESSION_SECONDS = int(os.environ["ZOOQUAKE_SESSION_MS"]) / 1000
FOREVER = {"max_tries": -1, "max_delay": 0.5}

client = KazooClient(os.environ["ZOOQUAKE_CONNECT"], SESSION_SECONDS, connection_retry=FOREVER, command_retry=FOREVER)
LOCKS = {"mutex": client.Lock, "read": client.ReadLock, "write": client.WriteLock}
# By path and kind: the lock, and the session under which it was asked for. kazoo leaves it to its user to notice a loss.
held = {}
elections = {}
caches = {}


def say(line):
    os.write(1, (line + "\n").encode())


def await_session():
    while True:
        identity = client.client_id
        if identity and identity[0]:
            return identity[0]
        time.sleep(0.02)


def contend(path, resigned):
    def lead():
        held[path, "leader"] = (election.lock, session)
        while not resigned.wait(0.02) and await_session() == session:
            pass
        del held[path, "leader"]

    while not resigned.is_set():
        session = await_session()
        election = elections[path]["election"] = client.Election(path)
        try:
            election.run(lead)
        except KazooException as error:
            say("election %s: %r" % (path, error))


def elect(path):
    resigned = threading.Event()
    elections[path] = {"resigned": resigned, "thread": threading.Thread(target=contend, args=(path, resigned))}
    elections[path]["thread"].start()


def resign(path):
    entry = elections[path]
    entry["resigned"].set()
    while entry["thread"].is_alive():
        if "election" in entry:
            entry["election"].cancel()
        entry["thread"].join(0.5)


def acquire(path, kind):
    session, lock = await_session(), LOCKS[kind](path)
    if not lock.acquire():
        raise KazooException("acquire gave up")
    held[path, kind] = (lock, session)


def release(path, kind):
    held.pop((path, kind))[0].release()


def write(path, guarded):
    lock = (held.get((path, "leader")) or held[path, "mutex"])[0]
    znode = "%s/%s" % (path, lock.node)
    token = client.get(znode)[1].czxid
    transaction = client.transaction()
    transaction.check(znode, -1)
    transaction.set_data(guarded, b"")
    return {"token": hex(token), "version": transaction.commit()[1].version}


def cache(path):
    tree = TreeCache(client, path)
    # It is the user who must see that the first reads can be sent.
    await_session()
    client.retry(client.ensure_path, path)
    tree.start()
    caches[path] = tree


def connected_session():
    """The session on which a request has just passed through the quorum, if one has."""
    before = client.client_id
    if not before:
        return None
    transaction = client.transaction()
    transaction.check("/", -1)
    try:
        results = transaction.commit_async().get(timeout=SESSION_SECONDS)
    except (KazooException, KazooTimeoutError):
        return None
    return before[0] if results == [True] and client.client_id == before else None


def status(_):
    session = connected_session()
    answer = {"holds": [{"path": path, "kind": kind} for (path, kind), (_, under) in held.copy().items() if under == session]}
    if session:
        answer["session"] = hex(session % 2**64)
    for path, tree in caches.copy().items():
        nodes = [(name, tree.get_data(path + "/" + name)) for name in sorted(tree.get_children(path, ()))]
        lines = [name.encode() + b"=" + node.data + b"\n" for name, node in nodes if node]
        answer["cache"] = {"size": len(lines), "sha256": hashlib.sha256(b"".join(lines)).hexdigest()}
    return answer


VERBS = {verb.__name__: verb for verb in (elect, resign, acquire, release, write, cache, status)}


def answer(number, verb, *arguments):
    try:
        fields = dict(VERBS[verb](*arguments) or {}, ok=True)
    except Exception as error:
        say("%s %s: %r" % (verb, arguments[0], error))
        fields = {"ok": False}
    say("zooquake-answer " + json.dumps(dict(fields, id=int(number))))


client.add_listener(say)
client.start_async()
threads = collections.defaultdict(lambda: ThreadPoolExecutor(1))
for command in iter(sys.stdin.readline, ""):
    words = command.split()
    threads[words[2]].submit(answer, *words)
os._exit(0)
