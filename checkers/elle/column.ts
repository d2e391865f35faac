import type { Budget } from '../budget.js';

export const NONE = -1;

/** A growing list of 32-bit integers, kept off the heap: millions of objects would mostly feed the collector. */
export class Column {
  length = 0;
  private cells = new Int32Array(16);

  constructor(private readonly budget: Budget) {}

  /** Returns the new cell's index. */
  push(value: number): number {
    if (this.length === this.cells.length) this.grow();
    this.cells[this.length] = value;
    return this.length++;
  }

  at(index: number): number {
    return this.cells[index] as number;
  }

  set(index: number, value: number): void {
    this.cells[index] = value;
  }

  private grow(): void {
    this.budget.spend(this.length);
    if (this.length >= 2 ** 16) this.budget.reserve(2 * this.cells.byteLength);
    const cells = new Int32Array(2 * this.length);
    cells.set(this.cells);
    this.cells = cells;
  }
}
