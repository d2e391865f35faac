import type { Command } from 'commander';

/** A missing tool is no failure of this command: most runs need only some of them. */
async function doctor({ json }: { json?: boolean }): Promise<void> {
  const { diagnose } = await import('../../tools/doctor.js');
  const { printJson, printTable } = await import('../output.js');
  const diagnoses = await diagnose();
  if (json) {
    for (const diagnosis of diagnoses) printJson(diagnosis);
    return;
  }
  printTable(
    diagnoses.flatMap((diagnosis) =>
      diagnosis.ok
        ? [['ok', diagnosis.name, diagnosis.found]]
        : [
            ['missing', diagnosis.name, diagnosis.cause],
            ['', '', `Needed for ${diagnosis.neededFor}.`],
            ['', '', diagnosis.nextStep],
          ],
    ),
  );
}

export function registerDoctor(program: Command): void {
  program
    .command('doctor')
    .description('say what this machine lacks, for what, and how to get it')
    .option('--json', 'print one JSON object for each thing that is checked')
    .action(doctor);
}
