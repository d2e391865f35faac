/** Whether a server's log says that another program had one of its ports. */
export function tellsOfTakenPort(log: readonly string[]): boolean {
  return log.some((line) => /already in use|EADDRINUSE/i.test(line));
}
