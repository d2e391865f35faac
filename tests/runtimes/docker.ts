import { execa, execaSync } from 'execa';
import { lacks } from '../support/tools.js';

export const NODE_IMAGE = `node:${Number.parseInt(process.versions.node, 10)}-slim`;

export const lacksDocker = () => lacks('a Docker engine', !execaSync('docker', ['info'], { reject: false }).failed);

export async function docker(...args) {
  return (await execa('docker', args)).stdout;
}

/** What the engine holds for the harness with this process id. */
export async function labelled(pid, ...filters) {
  const list = async (kind, name, ...options) => {
    const lines = await docker(kind, 'ls', ...options, '--format', `{{.${name}}} {{.Label "zooquake.owner"}}`);
    return lines.split('\n').flatMap((line) => (line.endsWith(` ${pid}`) ? line.split(' ')[0] : []));
  };
  return {
    containers: (await list('container', 'ID', '--all', ...filters)).sort(),
    volumes: await list('volume', 'Name'),
  };
}

/** What a Node expression gives in the relay of this process's runtime, where the nodes' folders are. */
export function inRelay(expression) {
  const format = '{{.ID}} {{.Label "zooquake.owner"}} node{{.Label "zooquake.node"}}';
  const lines = execaSync('docker', ['ps', '--format', format]).stdout.split('\n');
  const [id] = lines.find((line) => line.endsWith(` ${process.pid} node`)).split(' ');
  return JSON.parse(execaSync('docker', ['exec', id, 'node', '-p', `JSON.stringify(${expression})`]).stdout);
}

/** Gives a way to ask which of the volumes that a harness uses now are still there. Podman keeps no labels on them. */
export async function watchVolumes(pid) {
  const containers = JSON.parse(await docker('inspect', ...(await labelled(pid)).containers));
  const names = containers.flatMap(({ Mounts }) => Mounts.map(({ Name }) => Name));
  return async () => (await docker('volume', 'ls', '--quiet')).split('\n').filter((name) => names.includes(name));
}
