import type { VNode } from 'preact';
import { distinct } from '../../../history/collections.js';
import { clip } from '../../../history/format.js';
import type { NodeId } from '../../../history/ids.js';
import type { Evidence } from '../../../history/result.js';
import type { ReplicaEntry } from '../../../systems/zookeeper/history/notes.js';
import { LeftOut, Table } from '../../html/parts.js';
import { nodeName } from '../describe.js';

type Difference = Extract<Evidence, { kind: 'replicas' }>['differences'][number];

const MOST_PATHS = 6;
const LONGEST_FIELD = 200;

function fieldsOf(entry: ReplicaEntry | null): Record<string, string> {
  if (!entry) return {};
  const outline = 'error' in entry ? entry.outline : entry;
  const fields = {
    ...('data' in entry && { data: JSON.stringify(entry.data) }),
    ...outline?.stat,
    ...(outline?.acl && { acl: JSON.stringify(outline.acl) }),
  };
  return Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, String(value)]));
}

/** Each replica's view of a path, in the fields on which they disagree. */
function viewsOf({ replicas }: Difference): Map<NodeId, string[]> {
  const all = replicas.map(({ entry }) => fieldsOf(entry));
  const disputed = distinct(all.flatMap(Object.keys)).filter(
    (name) => distinct(all.flatMap((fields) => fields[name] ?? [])).length > 1,
  );
  const telling = disputed.length > 0 ? disputed : ['data', 'mzxid'];
  return new Map(
    replicas.map(({ node, entry }) => {
      if (!entry) return [node, ['absent']];
      const fields = fieldsOf(entry);
      const shown = (names: string[]): string[] => names.map((name) => `${name} ${fields[name]}`);
      if (!('error' in entry)) return [node, shown(telling)];
      return [node, [`unreadable: ${entry.error}`, ...shown(disputed.filter((name) => name in fields))]];
    }),
  );
}

function Row({ difference, nodes }: { difference: Difference; nodes: NodeId[] }): VNode {
  const views = viewsOf(difference);
  const isOutvoted = (view: string[]): boolean =>
    2 * [...views.values()].filter((other) => other.join('\n') === view.join('\n')).length <= views.size;
  return (
    <tr>
      <th scope="row" class="wide">
        <code>{clip(difference.path, LONGEST_FIELD)}</code>
      </th>
      {nodes.map((node) => {
        const view = views.get(node);
        if (!view)
          return (
            <td class="aside view" data-label={nodeName(node)}>
              not read
            </td>
          );
        return (
          <td class={isOutvoted(view) ? 'odd view' : 'view'} data-label={nodeName(node)}>
            {isOutvoted(view) && <b>≠ </b>}
            <code class="lines">{view.map((field) => clip(field, LONGEST_FIELD)).join('\n')}</code>
          </td>
        );
      })}
    </tr>
  );
}

/** `total` is how many znodes differ, of which a result keeps the views of only a few. */
export function Replicas({
  differences,
  total = differences.length,
}: {
  differences: Difference[];
  total?: number;
}): VNode {
  const shown = differences.slice(0, MOST_PATHS);
  const nodes = distinct(shown.flatMap(({ replicas }) => replicas.map(({ node }) => node))).sort((a, b) => a - b);
  return (
    <figure class="replicas">
      <Table head={['Znode', ...nodes.map(nodeName)]}>
        {shown.map((difference) => (
          <Row difference={difference} nodes={nodes} />
        ))}
      </Table>
      <figcaption>What each replica holds, in the fields that differ. ≠ marks a view that has no majority.</figcaption>
      <LeftOut amount={total - shown.length} what="znode" where="result.json" />
    </figure>
  );
}
