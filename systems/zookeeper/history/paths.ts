export const SEQUENCE_DIGITS = 10;
const [ZERO, NINE] = ['0'.charCodeAt(0), '9'.charCodeAt(0)];

/** Undefined for the run's root, whose parent is outside the history. */
export function parentOf(path: string): string | undefined {
  return path === '/' ? undefined : path.slice(0, path.lastIndexOf('/')) || '/';
}

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

export function childOf(path: string, name: string): string {
  return path === '/' ? `/${name}` : `${path}/${name}`;
}

/** The path with which a sequential create could have made this znode. */
export function sequencePrefixOf(path: string): string | undefined {
  for (let place = path.length - SEQUENCE_DIGITS; place < path.length; place++) {
    const code = path.charCodeAt(place);
    if (!(ZERO <= code && code <= NINE)) return undefined;
  }
  return path.slice(0, -SEQUENCE_DIGITS);
}
