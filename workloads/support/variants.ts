import { breaksOff } from '../../systems/zookeeper/client/outcomes.js';
import type { Outcome, RequestName } from '../../systems/zookeeper/history/requests.js';

export const choose = <T>(variant: number, choices: readonly T[]): T => choices[variant % choices.length] as T;

/** A refusal is an answer too. */
export async function areAnswered(...outcomes: Promise<Outcome<RequestName>>[]): Promise<boolean> {
  return !(await Promise.all(outcomes)).some(breaksOff);
}
