import { promisify } from 'node:util';
import { execa } from 'execa';

/** Each line replaces the list. The input ends when the harness does, however that happens. */
const SCRIPT = 'while read -r line; do all=$line; done; for group in $all; do kill -s KILL -- "-$group"; done';

/** A process in a session of its own that kills the nodes' process groups, paused or not, if the harness dies. */
export class Guard {
  private readonly groups = new Set<number>();
  private readonly shell = execa('/bin/sh', ['-c', SCRIPT, 'zooquake-guard'], {
    detached: true,
    reject: false,
    stdout: 'ignore',
    stderr: 'ignore',
  });

  /** Rejects if the guard is gone. */
  async watch(group: number): Promise<void> {
    this.groups.add(group);
    await this.tell().catch((cause: unknown) => {
      throw new Error('The guard that ends the servers with the harness is gone, so no server may start.', { cause });
    });
  }

  /** A group's number may be used again after its end. */
  async forget(group: number): Promise<void> {
    this.groups.delete(group);
    await this.tell().catch(() => {});
  }

  async close(): Promise<void> {
    this.shell.stdin.end();
    await this.shell;
  }

  private tell(): Promise<void> {
    const { stdin } = this.shell;
    return promisify<string, void>(stdin.write.bind(stdin))(`${[...this.groups].join(' ')}\n`);
  }
}
