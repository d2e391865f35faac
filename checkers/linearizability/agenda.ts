/**
 * The configurations of one level that are still to be explored, in order of how many indeterminate operations they have
 * used. A dive stacks the agendas of the levels that it has passed in the same arrays: there can be millions.
 */
export class Agenda {
  /** Only the first `end` count. */
  readonly entries: number[] = [];
  end = 0;
  // Each entry passes three cursors in turn. The cheapest kind of move is tried on all before the next kind on any.
  /** Counts half entries, since each can finish in two ways. */
  finishing = 0;
  placing = 0;
  borrowing = 0;
  private readonly suspended: number[] = [];

  constructor(public level: number) {}

  add(configuration: number): void {
    this.entries[this.end++] = configuration;
  }

  /** Starts the next level, and forgets this one. */
  moveOn(): void {
    this.level++;
    this.end = this.finishing = this.placing = this.borrowing = 0;
  }

  /** Starts the next level, and keeps this one for `ascend`. */
  descend(): void {
    this.suspended.push(this.end, this.finishing, this.placing, this.borrowing);
    this.level++;
    this.finishing = 2 * this.end;
    this.placing = this.borrowing = this.end;
  }

  ascend(): void {
    const { suspended } = this;
    this.level--;
    this.borrowing = suspended.pop() as number;
    this.placing = suspended.pop() as number;
    this.finishing = suspended.pop() as number;
    this.end = suspended.pop() as number;
  }
}
