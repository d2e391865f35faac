export type * from './history/result.js';
