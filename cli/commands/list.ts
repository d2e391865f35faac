import { Argument, type Command } from 'commander';

type Item = { name: string } & Record<string, string | undefined>;

const summaries = (items: readonly { name: string; summary: string }[]): Item[] =>
  items.map(({ name, summary }) => ({ name, summary }));

const LISTS: Record<string, () => Promise<Item[]>> = {
  workloads: async () => summaries((await import('../../runs/context.js')).workloads),
  nemeses: async () => summaries((await import('../../runs/context.js')).nemeses),
  scenarios: async () => {
    const { describeFixes } = await import('../../tools/catalog/claims.js');
    const { clientScenarios } = await import('../../scenarios/clients/index.js');
    return [...(await import('../../scenarios/index.js')).scenarios, ...clientScenarios].map((scenario) => ({
      name: scenario.id,
      symptom: scenario.title,
      anomaly: scenario.anomaly,
      affected: scenario.affected.client ?? scenario.affected.zookeeper ?? scenario.affected.defect,
      fixed: describeFixes(scenario),
    }));
  },
  clients: async () => {
    const { LIBRARIES } = await import('../../systems/zookeeper/libraries/libraries.js');
    return LIBRARIES.map(({ name, versions }) => ({ name, versions: versions.join(' ') }));
  },
  models: async () => summaries((await import('../../checkers/models.js')).models),
  defects: async () => summaries((await import('../../server/defects/index.js')).defects),
  releases: async () => {
    const { capabilitiesOf } = await import('../../systems/zookeeper/targets/releases.js');
    const { listReleases } = await import('../../systems/zookeeper/targets/maven.js');
    return (await listReleases()).map((name) => ({ name, capabilities: capabilitiesOf(name).join(' ') }));
  },
};

async function list(kind: string | undefined, { json }: { json?: boolean }): Promise<void> {
  const { printJson, printTable } = await import('../output.js');
  for (const [name, load] of Object.entries(LISTS)) {
    if (kind !== undefined && kind !== name) continue;
    const items = await load();
    if (json) {
      for (const item of items) printJson({ ...item, kind: name });
      continue;
    }
    const columns = Object.keys(items[0] ?? {});
    const heading = [name, ...columns.slice(1)].map((column) => column.toUpperCase());
    printTable([heading, ...items.map((item) => columns.map((column) => item[column] ?? '-'))]);
    if (kind === undefined) console.log();
  }
}

export function registerList(program: Command): void {
  program
    .command('list')
    .description('list what exists')
    .addArgument(new Argument('[kind]', 'by default, every kind').choices(Object.keys(LISTS)))
    .option('--json', 'print one JSON object for each item')
    .action(list);
}
