import { type Checker, isDue, notesOf } from '../../history/history.js';
import { type Clause, CONTRACT, type ContractAnswer } from '../../systems/zookeeper/history/contract.js';
import { runningTotals } from '../collections.js';
import { eventsOfWitnesses, witnessOf } from '../witness.js';
import { finding } from '../zookeeper/sentences.js';

const totalsOf = runningTotals();

export const contractChecker: Checker = {
  name: 'contract',
  reads: 'parts',
  check(history) {
    // The timer that removes containers and TTL nodes goes by the wall clock.
    const hasTrueClocks = notesOf(history, 'clock').length === 0;
    const answers = history.operations.filter(
      ({ workload, f, type, completed }) =>
        workload === 'contract' && type === 'ok' && isDue(history, completed) && (hasTrueClocks || f !== 'reaping'),
    );
    const anomalies = answers.flatMap((call) => {
      const { question, answer: expected } = CONTRACT[call.f as Clause];
      const { node, answer: found } = call.value as ContractAnswer;
      if (found === expected) return [];
      const operations = [witnessOf(call, call.f)];
      const facts = { question, node, found: JSON.stringify(found), expected: JSON.stringify(expected) };
      return finding('wrong-reply/contract', facts, eventsOfWitnesses(operations), { kind: 'operations', operations });
    });
    return { anomalies, figures: totalsOf(history, { answers: answers.length }) };
  },
};
