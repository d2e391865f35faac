import type { Address, Env } from './env.js';

/** Sends text to an address, and gives what came back before the connection closed or patience ran out. */
export async function askDirectly(env: Env, address: Address, text: string, patienceMs: number): Promise<string> {
  const socket = await env.network.dial(address).catch(() => undefined);
  if (!socket) return '';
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
