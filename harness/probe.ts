import type { Address, Env } from './env.js';
import type { Entry } from './net.js';

/** Sends text to an address, and gives what came back before the connection closed or patience ran out. */
export async function askDirectly(
  env: Env,
  address: Address,
  text: string,
  patienceMs: number,
  enter?: Entry,
): Promise<string> {
  const dialled = await env.network.dial(address).catch(() => undefined);
  if (!dialled) return '';
  const socket = enter?.(dialled) ?? dialled;
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    const finish = (): void => {
      cancel();
      socket.reset();
      resolve(Buffer.concat(chunks).toString());
    };
    const cancel = env.clock.after(patienceMs, finish);
    socket.read({ data: (bytes) => chunks.push(bytes), close: finish });
    socket.write(Buffer.from(text));
  });
}
