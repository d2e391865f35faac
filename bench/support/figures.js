export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export function report(what, text, goal, isMet) {
  console.log(`${what.padEnd(44)}${text}  (goal: ${goal}; ${isMet ? 'met' : 'MISSED'})`);
}

/** `relation` is `at least` or `at most`. */
export function goal(what, figure, relation, limit) {
  const isMet = relation === 'at least' ? figure >= limit : figure <= limit;
  report(`  => ${what}: `, figure.toFixed(2), `${relation} ${limit}`, isMet);
}
