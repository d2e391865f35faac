import type { Role } from '../../../history/notes.js';

/** A Target's `probe`, for a server that answers ZooKeeper's `srvr` command. */
export async function probeWithSrvr(ask: (text: string) => Promise<string>): Promise<Role> {
  const mode = /^Mode: (leader|follower|observer|standalone)\r?$/m.exec(await ask('srvr'))?.[1];
  return (mode as Role | undefined) ?? 'none';
}
