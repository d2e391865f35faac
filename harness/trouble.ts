import type { Notes } from '../history/notes.js';

/** A reason why a run cannot go on that is neither a finding nor a bug of ours. It makes the verdict unknown. */
export class Trouble extends Error {
  override readonly name = 'Trouble';

  constructor(readonly note: Notes['trouble']) {
    super(note.cause);
  }
}
