/** A 64-bit id in unsigned hexadecimal with no leading zeros, such as `0x100000002`. A JavaScript number cannot hold it. */
export type Id = string;

/** A server's number in its ensemble, from 1. "Node" always means a server. */
export type NodeId = number;

/** The size of the smallest quorum among so many voters. */
export function majorityOf(voters: number): number {
  return (voters >> 1) + 1;
}
