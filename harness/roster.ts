import type { NodeId } from '../history/ids.js';
import type { Notes } from '../history/notes.js';

export interface RosterSize {
  voters: number;
  observers: number;
  /** Ids that are kept for nodes which may join later. */
  spares: number;
}

/** Who belongs to the ensemble. Voters have the lowest ids, then observers, then spares. */
export class Roster {
  /** Members and spares alike. */
  readonly everyone: readonly NodeId[];
  readonly observers: readonly NodeId[];
  voters: readonly NodeId[];
  /** A change has begun, and is not known to have taken effect. Only one at a time is safe. */
  isChanging = false;
  /** The node that the unfinished change adds. */
  joiner?: NodeId;
  private readonly spares: NodeId[];

  constructor(
    { voters, observers, spares }: RosterSize,
    private readonly onChange: (members: Notes['members']) => void,
  ) {
    this.everyone = Array.from({ length: voters + observers + spares }, (_, at) => at + 1);
    this.voters = this.everyone.slice(0, voters);
    this.observers = this.everyone.slice(voters, voters + observers);
    this.spares = this.everyone.slice(voters + observers);
  }

  get members(): NodeId[] {
    return [...this.voters, ...this.observers].sort((a, b) => a - b);
  }

  /** Adds a voter: a node that never ran or, when none is left, the one that left longest ago, with its old data. */
  admit(): NodeId {
    const node = this.spares.shift();
    if (node === undefined) throw new RangeError('The run has no spare node to add');
    this.joiner = node;
    this.change([...this.voters, node]);
    return node;
  }

  dismiss(node: NodeId): void {
    this.spares.push(node);
    this.change(this.voters.filter((voter) => voter !== node));
  }

  /** The ensemble has committed a write under the new list. */
  confirm(): void {
    this.isChanging = false;
    this.joiner = undefined;
  }

  private change(voters: NodeId[]): void {
    if (this.isChanging) throw new RangeError('The last change of members is not confirmed');
    this.isChanging = true;
    this.voters = voters;
    this.onChange({ voters, observers: [...this.observers] });
  }
}
