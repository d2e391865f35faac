import { parentOf } from '../../../systems/zookeeper/history/paths.js';
import { ANY_VERSION, isEphemeral, isSequential, type Step } from '../calls.js';

/** What the earlier steps of a multi did to a path. Without a `version`, only `raised` is known of it. */
interface Change {
  exists: boolean;
  version?: number;
  raised: number;
  isEphemeral?: boolean;
}

/** The changes of a multi that was then refused. Its later steps met them, although no replica ever held them. */
export class OwnChanges {
  private readonly changes = new Map<string, Change>();
  /** The parents that gained a child, with the children's paths. A sequential child has none that we know. */
  private readonly gained = new Map<string | undefined, Set<string>>();
  private readonly lost = new Set<string | undefined>();

  apply(step: Step): void {
    const { path } = step;
    const known = this.changes.get(path);
    if (step.f === 'create') {
      const made = isSequential(step) ? `${path}#` : path;
      const parent = parentOf(made);
      this.changes.set(made, { exists: true, version: 0, raised: 0, isEphemeral: isEphemeral(step) });
      this.gained.set(parent, (this.gained.get(parent) ?? new Set<string>()).add(made));
    } else if (step.f === 'delete') {
      this.changes.set(path, { exists: false, raised: 0 });
      this.gained.get(parentOf(path))?.delete(path);
      this.lost.add(parentOf(path));
    } else if (step.f === 'setData')
      this.changes.set(path, { exists: true, ...known, raised: (known?.raised ?? 0) + 1 });
  }

  /**
   * How a step must end, where these changes decide that: the errors whose conditions hold, or none. Otherwise the step
   * that the tree before the multi would answer alike; or undefined, if there is none.
   */
  meet(step: Step): { errors: string[] } | { step: Step } | undefined {
    const known = this.changes.get(step.path);
    const parent = this.changes.get(parentOf(step.f === 'create' ? `${step.path}0` : step.path) ?? '');
    const isParentNew = parent !== undefined && (!parent.exists || parent.version !== undefined);
    if (step.f === 'create') {
      if (parent?.exists === false) return { errors: ['NoNode'] };
      if (known?.exists && !isSequential(step)) return { errors: ['NodeExists'] };
      if (isParentNew) return { errors: parent.isEphemeral ? ['NoChildrenForEphemerals'] : [] };
      return known && !isSequential(step) ? { errors: [] } : { step };
    }
    if (known ? !known.exists : isParentNew) return { errors: ['NoNode'] };
    const hasGained = step.f === 'delete' && Boolean(this.gained.get(step.path)?.size);
    const isAny = step.version === ANY_VERSION;
    if (known?.version !== undefined) {
      const isOther = !isAny && step.version !== known.version + known.raised;
      return { errors: [...(isOther ? ['BadVersion'] : []), ...(hasGained ? ['NotEmpty'] : [])] };
    }
    if (hasGained) return isAny ? { errors: ['NotEmpty'] } : undefined;
    if (step.f === 'delete' && this.lost.has(step.path)) return undefined;
    if (isAny || !known) return { step };
    return step.version < known.raised
      ? { errors: ['BadVersion'] }
      : { step: { ...step, version: step.version - known.raised } };
  }
}
