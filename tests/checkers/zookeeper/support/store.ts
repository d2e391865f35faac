import { createHash } from 'node:crypto';
import { OPEN_ACL } from '../../../../systems/zookeeper/history/requests.js';

export const parentOf = (path) => (path === '/' ? undefined : path.slice(0, path.lastIndexOf('/')) || '/');
const nameOf = (path) => path.slice(path.lastIndexOf('/') + 1);

export function digestAcl(credentials, perms = 31) {
  const hash = createHash('sha1').update(credentials).digest('base64');
  return { perms, scheme: 'digest', id: `${credentials.split(':')[0]}:${hash}` };
}

class Refusal {
  constructor(readonly error) {}
}

/** One replica's tree, with ZooKeeper's meaning of each request. It shares no code with the checkers. */
export class Store {
  nodes = new Map();
  sessions = new Map();
  zxid = '0x100000000';
  private undo = [];
  private changes = [];

  constructor(private readonly sequenceCountsCreates) {}

  /** Gives the reply, and the watch events that the transaction causes. */
  apply(transaction) {
    const { f, args, session, zxid } = transaction;
    this.zxid = zxid;
    this.undo = [];
    const changes = [];
    this.changes = changes;
    if (f === 'connect') this.sessions.set(session, this.sessions.get(session) ?? new Set());
    else if (f === 'reap') this.remove(args.path);
    else if (f === 'close') {
      for (const path of this.sessions.get(session) ?? []) this.remove(path);
      this.sessions.delete(session);
    } else if (f !== 'nothing') {
      const results = [];
      try {
        if (!this.sessions.has(session) && !transaction.isZombie) throw new Refusal('SessionExpired');
        for (const step of f === 'multi' ? args.steps : [{ f, ...args }]) results.push(this.step(step, transaction));
        return { answer: f === 'multi' ? { results } : results[0], changes };
      } catch (refusal) {
        if (!(refusal instanceof Refusal)) throw refusal;
        for (const undo of this.undo.reverse()) undo();
        return { error: refusal.error, culprit: f === 'multi' ? results.length : undefined, changes: [] };
      }
    }
    return { answer: {}, changes };
  }

  read(f, args, logins) {
    if (f === 'multiRead') {
      const replies = args.paths.map((path) => this.read('getData', { path }, logins));
      return { answer: { results: replies.map(({ answer, error }) => answer ?? { error }) } };
    }
    const node = this.nodes.get(args.path);
    if (!node) return { error: 'NoNode' };
    const { data, acl, stat } = node;
    if (f === 'exists') return { answer: { stat } };
    if (f === 'getAcl') return { answer: { acl, stat } };
    if (!this.allows(node, 1, logins)) return { error: 'NoAuth' };
    return { answer: f === 'getData' ? { data, stat } : { children: [...node.children], stat } };
  }

  entries() {
    const isListed = (path) =>
      path === '/' ||
      (this.allows(this.nodes.get(parentOf(path)) ?? { acl: OPEN_ACL }, 1, []) && isListed(parentOf(path)));
    return [...this.nodes]
      .filter(([path]) => isListed(path))
      .map(([path, { data, stat, acl }]) =>
        !this.allows({ acl }, 1, [])
          ? { path, error: 'NoAuth', outline: { stat, acl } }
          : { path, data, stat, acl: acl === OPEN_ACL ? undefined : acl },
      );
  }

  remove(path) {
    const node = this.nodes.get(path);
    if (!node) return;
    this.link(path, node, false);
    this.undo.push(() => this.link(path, node, true));
    this.changeChildren(path, -1, 'NodeDeleted');
  }

  private step(step, { session, zxid, time, logins }) {
    const isOfChild = step.f === 'create' || step.f === 'delete';
    const guardPath = isOfChild ? parentOf(step.mode?.endsWith('sequential') ? `${step.path}0` : step.path) : step.path;
    const guard = this.nodes.get(guardPath);
    if (guardPath && !guard) throw new Refusal('NoNode');
    const permission = { check: 1, setData: 2, create: 4, delete: 8, setAcl: 16 }[step.f];
    if (guard && !this.allows(guard, permission, logins)) throw new Refusal('NoAuth');
    if (step.f === 'create') return this.create(step, guard, session, zxid, time);

    const node = this.nodes.get(step.path);
    if (!node) throw new Refusal('NoNode');
    const { version, aversion } = node.stat;
    if (step.version !== -1 && step.version !== (step.f === 'setAcl' ? aversion : version))
      throw new Refusal('BadVersion');
    if (step.f === 'check') return {};
    if (step.f === 'delete') {
      if (node.children.size > 0) throw new Refusal('NotEmpty');
      this.remove(step.path);
      return {};
    }
    if (step.f === 'setAcl') this.update(node, { acl: step.acl }, { aversion: aversion + 1 });
    else {
      const dataLength = Buffer.byteLength(step.data);
      this.update(node, { data: step.data }, { version: version + 1, mzxid: zxid, mtime: time, dataLength });
      this.changes.push(['NodeDataChanged', step.path]);
    }
    return { stat: node.stat };
  }

  private create({ path: prefix, data, mode, acl = OPEN_ACL }, parent, session, zxid, time) {
    const { cversion = 0, numChildren = 0, ephemeralOwner = '0x0' } = parent?.stat ?? {};
    const number = this.sequenceCountsCreates ? (cversion + numChildren) / 2 : cversion;
    const path = mode.endsWith('sequential') ? prefix + String(number).padStart(10, '0') : prefix;
    if (this.nodes.has(path)) throw new Refusal('NodeExists');
    if (ephemeralOwner !== '0x0') throw new Refusal('NoChildrenForEphemerals');
    const stat = {
      czxid: zxid,
      mzxid: zxid,
      pzxid: zxid,
      ctime: time,
      mtime: time,
      version: 0,
      cversion: 0,
      aversion: 0,
      ephemeralOwner: mode.startsWith('ephemeral') ? session : '0x0',
      dataLength: Buffer.byteLength(data),
      numChildren: 0,
    };
    const node = { data, acl, mode, stat, children: new Set() };
    this.link(path, node, true);
    this.undo.push(() => this.link(path, node, false));
    this.changeChildren(path, 1, 'NodeCreated');
    return { created: path };
  }

  private link(path, node, isThere) {
    const verb = isThere ? 'add' : 'delete';
    if (isThere) this.nodes.set(path, node);
    else this.nodes.delete(path);
    this.nodes.get(parentOf(path))?.children[verb](nameOf(path));
    this.sessions.get(node.stat.ephemeralOwner)?.[verb](path);
  }

  private changeChildren(path, difference, event) {
    this.changes.push([event, path]);
    const parent = this.nodes.get(parentOf(path));
    if (!parent) return;
    const { cversion, numChildren } = parent.stat;
    this.update(parent, {}, { cversion: cversion + 1, numChildren: numChildren + difference, pzxid: this.zxid });
    this.changes.push(['NodeChildrenChanged', parentOf(path)]);
  }

  private update(node, fields, statFields) {
    const before = { ...node };
    this.undo.push(() => Object.assign(node, before));
    Object.assign(node, fields, { stat: { ...node.stat, ...statFields } });
  }

  private allows({ acl }, permission, logins) {
    return acl.some(
      ({ perms, scheme, id }) =>
        perms & permission && (scheme === 'world' || logins.some((login) => digestAcl(login).id === id)),
    );
  }
}
