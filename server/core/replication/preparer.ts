import { CREATE_MODES, ERRORS, PERMISSIONS } from '../../../protocol/codes.js';
import type { CreateRequest, Request, Step } from '../../../protocol/operations.js';
import type { Acl, Identity } from '../../../protocol/records.js';
import { OPEN_ACL, permits, resolveAcl } from '../state/acl.js';
import { BUILT_IN_PATHS, type Database } from '../state/database.js';
import { isValidPath, parentOf } from '../state/paths.js';
import type { Change } from '../state/transaction.js';
import { CONTAINER, MAX_TTL_MS, ttlOf, ttlOwner } from '../state/znode.js';
import { type Draft, Drafts } from './drafts.js';
import type { Submission } from './writes.js';

const ANY_VERSION = -1;
/** The `auth` scheme lets a request of one megabyte ask for far more than that in ACLs. */
const MAX_ACL_BYTES = 4 * 2 ** 20;
const SEQUENTIAL_MODES: number[] = [
  CREATE_MODES['persistent-sequential'],
  CREATE_MODES['ephemeral-sequential'],
  CREATE_MODES['ttl-sequential'],
];

export const refuse = (error: number): Change => ({ op: 'error', error });

const mismatches = (asked: number, actual: number): boolean => asked !== ANY_VERSION && asked !== actual;

/** A znode's `owner` for these flags; undefined if they make no sense. */
function ownerFor(flags: number, ttlMs: number, sessionId: bigint): bigint | undefined {
  if (flags === CREATE_MODES.ttl || flags === CREATE_MODES['ttl-sequential']) {
    return ttlMs > 0 && ttlMs <= MAX_TTL_MS ? ttlOwner(ttlMs) : undefined;
  }
  if (ttlMs >= 0) return undefined;
  if (flags === CREATE_MODES.persistent || flags === CREATE_MODES['persistent-sequential']) return 0n;
  if (flags === CREATE_MODES.ephemeral || flags === CREATE_MODES['ephemeral-sequential']) return sessionId;
  return flags === CREATE_MODES.container ? CONTAINER : undefined;
}

/**
 * Decides what each write does, given all that was proposed before it. Where a request has several faults, the order
 * of the checks decides its error code, and is ZooKeeper's.
 */
export class Preparer {
  readonly drafts: Drafts;
  private aclBytes = 0;

  constructor(protected readonly database: Database) {
    this.drafts = new Drafts(database);
  }

  /** Its effects are left staged in `drafts`. */
  prepare(submission: Submission): Change[] {
    const { write } = submission;
    this.aclBytes = 0;
    switch (write.op) {
      case 'createSession':
        return [{ op: 'createSession', ...write.request }];
      case 'closeSession':
        return [this.closeSession(submission.sessionId)];
      case 'multi':
        return this.multi(write.request.steps, submission);
      case 'setAcl':
        return [this.setAcl(write.request, submission.identities)];
      default:
        return [this.step(write.op, write.request, submission)];
    }
  }

  closeSession(sessionId: bigint): Change {
    for (const path of this.drafts.ephemeralsOf(sessionId)) this.remove(path);
    return { op: 'closeSession' };
  }

  /** Containers that have had children and have none, and childless TTL nodes that nobody has set for their time. */
  spentPaths(wallTime: number): string[] {
    return [...this.database.reapable]
      .filter(({ path, children }) => !children?.size && !this.drafts.isInFlight(path))
      .filter(({ owner, creates, mtime }) => (owner === CONTAINER ? creates !== 0 : wallTime - mtime > ttlOf(owner)))
      .map(({ path }) => path);
  }

  /** Deletes a znode without asking. */
  remove(path: string): Change {
    const parentPath = parentOf(path);
    const parent = this.drafts.get(parentPath) as Draft;
    this.drafts.stage(parentPath, { ...parent, childCount: parent.childCount - 1 });
    this.drafts.stage(path, undefined);
    return { op: 'delete', path };
  }

  protected multi(steps: Step[], submission: Submission): Change[] {
    const changes: Change[] = [];
    for (const step of steps) {
      const change = this.step(step.op, step, submission);
      if (change.op === 'error') {
        this.drafts.discardStaged();
        const culprit = changes.length;
        return steps.map((_, at) =>
          at === culprit ? change : refuse(at < culprit ? ERRORS.Ok : ERRORS.RuntimeInconsistency),
        );
      }
      changes.push(change);
    }
    return changes;
  }

  protected sequenceNumber(_parentPath: string, parent: Draft): number {
    return parent.creates;
  }

  private step<Op extends Step['op']>(op: Op, request: Request<Op>, submission: Submission): Change {
    const { identities } = submission;
    switch (op) {
      case 'create':
        return this.create('create', request as CreateRequest, submission);
      case 'create2':
      case 'createContainer':
      case 'createTtl':
        return this.create('create2', request as CreateRequest, submission);
      case 'delete':
        return this.delete(request as Request<'delete'>, identities);
      case 'setData':
        return this.setData(request as Request<'setData'>, identities);
      case 'check':
        return this.check(request as Request<'check'>, identities);
      default:
        return refuse(ERRORS.BadArguments);
    }
  }

  private create(op: 'create' | 'create2', request: CreateRequest & { ttlMs?: number }, by: Submission): Change {
    const owner = ownerFor(request.flags, request.ttlMs ?? -1, by.sessionId);
    if (owner === undefined || !request.path.includes('/') || request.path.includes('\0')) {
      return refuse(ERRORS.BadArguments);
    }
    const acl = this.resolve(request.acl, by.identities);
    if (!acl) return refuse(ERRORS.InvalidACL);
    const parentPath = parentOf(request.path);
    const parent = this.drafts.get(parentPath);
    if (!parent) return refuse(ERRORS.NoNode);
    if (!permits(parent.acl, PERMISSIONS.create, by.identities)) return refuse(ERRORS.NoAuth);
    let { path } = request;
    if (SEQUENTIAL_MODES.includes(request.flags)) {
      const number = this.sequenceNumber(parentPath, parent);
      path += number < 0 ? `-${String(-number).padStart(9, '0')}` : String(number).padStart(10, '0');
    }
    if (!isValidPath(path)) return refuse(ERRORS.BadArguments);
    if (this.drafts.get(path)) return refuse(ERRORS.NodeExists);
    if (parent.owner > 0n) return refuse(ERRORS.NoChildrenForEphemerals);
    this.drafts.stage(parentPath, { ...parent, creates: (parent.creates + 1) | 0, childCount: parent.childCount + 1 });
    this.drafts.stage(path, { acl, owner, version: 0, aversion: 0, creates: 0, childCount: 0 });
    return { op, path, data: request.data?.toString('latin1') ?? null, acl, owner };
  }

  private delete({ path, version }: Request<'delete'>, identities: Identity[]): Change {
    if (!path.includes('/') || path.includes('\0') || BUILT_IN_PATHS.includes(path)) return refuse(ERRORS.BadArguments);
    const parent = this.drafts.get(parentOf(path));
    if (!parent) return refuse(ERRORS.NoNode);
    if (!permits(parent.acl, PERMISSIONS.delete, identities)) return refuse(ERRORS.NoAuth);
    const node = this.drafts.get(path);
    if (!node) return refuse(ERRORS.NoNode);
    if (mismatches(version, node.version)) return refuse(ERRORS.BadVersion);
    return node.childCount > 0 ? refuse(ERRORS.NotEmpty) : this.remove(path);
  }

  private setData({ path, data, version }: Request<'setData'>, identities: Identity[]): Change {
    const node = this.find(path, PERMISSIONS.write, identities);
    if (typeof node === 'number') return refuse(node);
    if (mismatches(version, node.version)) return refuse(ERRORS.BadVersion);
    this.drafts.stage(path, { ...node, version: (node.version + 1) | 0 });
    return { op: 'setData', path, data: data?.toString('latin1') ?? null };
  }

  private check({ path, version }: Request<'check'>, identities: Identity[]): Change {
    const node = this.find(path, PERMISSIONS.read, identities);
    if (typeof node === 'number') return refuse(node);
    return mismatches(version, node.version) ? refuse(ERRORS.BadVersion) : { op: 'check' };
  }

  private setAcl({ path, acl: asked, version }: Request<'setAcl'>, identities: Identity[]): Change {
    if (!isValidPath(path)) return refuse(ERRORS.BadArguments);
    const acl = this.resolve(asked, identities);
    if (!acl) return refuse(ERRORS.InvalidACL);
    const node = this.find(path, PERMISSIONS.admin, identities);
    if (typeof node === 'number') return refuse(node);
    if (mismatches(version, node.aversion)) return refuse(ERRORS.BadVersion);
    this.drafts.stage(path, { ...node, acl, aversion: (node.aversion + 1) | 0 });
    return { op: 'setAcl', path, acl };
  }

  /** The znode, or the code of the error. */
  private find(path: string, permission: number, identities: Identity[]): Draft | number {
    const node = this.drafts.get(path);
    if (!node) return isValidPath(path) ? ERRORS.NoNode : ERRORS.BadArguments;
    return permits(node.acl, permission, identities) ? node : ERRORS.NoAuth;
  }

  private resolve(asked: Acl[], identities: Identity[]): Acl[] | undefined {
    const acl = resolveAcl(asked, identities);
    if (acl !== OPEN_ACL) for (const { scheme, id } of acl ?? []) this.aclBytes += 12 + scheme.length + 3 * id.length;
    return this.aclBytes > MAX_ACL_BYTES ? undefined : acl;
  }
}
