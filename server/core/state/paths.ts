// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters that ZooKeeper forbids
const FORBIDDEN = /[\u0000-\u001f\u007f-\u009f\ud800-\uf8ff\ufff0-\uffff]|\/\.{0,2}(?:\/|$)/;

export function isValidPath(path: string): boolean {
  return path === '/' || (path.startsWith('/') && !FORBIDDEN.test(path));
}

export function parentOf(path: string): string {
  return path.slice(0, path.lastIndexOf('/')) || '/';
}

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}
