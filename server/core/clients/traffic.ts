/** What the four-letter commands report of one connection, or of all. */
export class Traffic {
  received = 0;
  sent = 0;
  private replies = 0;
  private totalMs = 0;
  private leastMs = Infinity;
  private mostMs = 0;

  replied(latencyMs: number): void {
    this.sent++;
    this.replies++;
    this.totalMs += latencyMs;
    if (latencyMs < this.leastMs) this.leastMs = latencyMs;
    if (latencyMs > this.mostMs) this.mostMs = latencyMs;
  }

  /** In whole milliseconds, since parsers from before ZooKeeper 3.6 take no fraction. */
  get latency(): { min: number; avg: number; max: number } {
    if (this.replies === 0) return { min: 0, avg: 0, max: 0 };
    return {
      min: Math.floor(this.leastMs),
      avg: Math.floor(this.totalMs / this.replies),
      max: Math.floor(this.mostMs),
    };
  }
}
