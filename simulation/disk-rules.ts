import type { ActiveDiskRule, DiskRule, FileOperation } from '../harness/runtime.js';
import type { FileRole } from '../history/notes.js';

/** A rule on a virtual disk. */
export class VirtualDiskRule implements ActiveDiskRule {
  /** The operations that it delays or blocks. Each goes on when it is lifted, or fails with the error given. */
  readonly waiting = new Set<(error?: string) => void>();
  private matches = 0;
  private struck = 0;

  /** `inForce` holds it until it is lifted. */
  constructor(
    readonly rule: DiskRule,
    private readonly inForce: Set<VirtualDiskRule>,
  ) {
    inForce.add(this);
  }

  hits(): number {
    return this.struck;
  }

  lift(failBlockedWith?: 'EIO' | 'ENOSPC'): void {
    this.inForce.delete(this);
    for (const release of this.waiting) release(this.rule.effect.kind === 'block' ? failBlockedWith : undefined);
  }

  /** Counts the operation if it matches, and tells whether it is one of those to strike. */
  strikes(operation: FileOperation, name: string, role: FileRole): boolean {
    const { roles, operations, namePrefix = '', skip = 0, times = Infinity } = this.rule;
    if (!roles.includes(role) || !operations.includes(operation) || !name.startsWith(namePrefix)) return false;
    const earlier = this.matches++;
    if (earlier < skip || earlier >= skip + times) return false;
    this.struck++;
    return true;
  }
}
