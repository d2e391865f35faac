import { execa, execaSync } from 'execa';
import { lacks } from '../support/tools.js';

export const NODE_IMAGE = `node:${Number.parseInt(process.versions.node, 10)}-slim`;

export const lacksDocker = () => lacks('a Docker engine', !execaSync('docker', ['info'], { reject: false }).failed);

export async function docker(...args) {
  return (await execa('docker', args)).stdout;
}

/** What the engine holds for the harness with this process id. */
export async function labelled(pid) {
  const list = async (kind, name, ...options) => {
    const lines = await docker(kind, 'ls', ...options, '--format', `{{.${name}}} {{.Label "zooquake.owner"}}`);
    return lines.split('\n').flatMap((line) => (line.endsWith(` ${pid}`) ? line.split(' ')[0] : []));
  };
  return {
    containers: (await list('container', 'ID', '--all')).sort(),
    networks: await list('network', 'ID'),
    volumes: await list('volume', 'Name'),
  };
}
