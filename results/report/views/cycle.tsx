import type { VNode } from 'preact';
import { clip } from '../../../history/format.js';
import type { Evidence } from '../../../history/result.js';
import { LeftOut } from '../../html/parts.js';
import { describePositions, LONGEST_LABEL, processName } from './witness.js';

type Edge = Extract<Evidence, { kind: 'cycle' }>['edges'][number];

const MOST_EDGES = 60;
/** The ring is never scaled down, so it must fit a phone. A longer cycle has only its list. */
const WIDEST_RING = 330;
const ARROW_LENGTH = 30;
const LETTER_WIDTH = 8.4;

/** The short names of dependencies that the literature uses, in words. */
const DEPENDENCIES: Record<string, string> = {
  ww: 'write-write',
  wr: 'write-read',
  rw: 'read-write',
  process: 'same process',
  realtime: 'real time',
};

const nameOf = ({ dependency }: Edge): string =>
  Object.hasOwn(DEPENDENCIES, dependency) ? (DEPENDENCIES[dependency] as string) : dependency;

/** A label may begin with the name by which the sentences know its transaction. */
function transactionOf({ from }: Edge): { name: string; steps: string } {
  const [, name = `T${from.invoked}`, steps = from.label] = /^(T\d+): (.*)/s.exec(from.label) ?? [];
  return { name, steps };
}

/** Two letters for an arrow. The list spells them out. */
const signOf = ({ dependency }: Edge): string =>
  ({ process: 'po', realtime: 'rt' })[dependency] ?? dependency.slice(0, 2);

function Ring({ edges }: { edges: Edge[] }): VNode | null {
  const nodeRadius = Math.ceil(
    4 + (LETTER_WIDTH * Math.max(3, ...edges.slice(0, MOST_EDGES).map((edge) => transactionOf(edge).name.length))) / 2,
  );
  const radius = Math.max(64, Math.ceil((edges.length * (2 * nodeRadius + ARROW_LENGTH)) / (2 * Math.PI)));
  const half = radius + Math.max(30, nodeRadius + 2);
  if (2 * half > WIDEST_RING) return null;
  const turn = (2 * Math.PI) / edges.length;
  const clearance = (nodeRadius + 4) / radius;
  const at = (angle: number, distance = radius) => ({
    x: Math.round(distance * Math.sin(angle)),
    y: Math.round(-distance * Math.cos(angle)),
  });
  return (
    <svg
      class="ring"
      role="img"
      aria-label={`A ring of ${edges.length} transactions, each of which must come before the next`}
      width={2 * half}
      viewBox={`${-half} ${-half} ${2 * half} ${2 * half}`}
    >
      {edges.map((edge, position) => {
        const angle = position * turn;
        const [centre, start, end] = [at(angle), at(angle + clearance), at(angle + turn - clearance)];
        const label = at(angle + turn / 2, radius + 17);
        const heading = Math.round(((angle + turn - clearance) * 180) / Math.PI);
        return (
          <g>
            <path class="edge" d={`M${start.x} ${start.y}A${radius} ${radius} 0 0 1 ${end.x} ${end.y}`} />
            <path class="head" d="M2 0l-11 -5v10z" transform={`translate(${end.x} ${end.y}) rotate(${heading})`} />
            <text {...label} text-anchor="middle">
              {signOf(edge)}
            </text>
            <circle cx={centre.x} cy={centre.y} r={nodeRadius} />
            <text {...centre} class="name" text-anchor="middle">
              {transactionOf(edge).name}
            </text>
          </g>
        );
      })}
    </svg>
  );
}

export function Cycle({ edges }: { edges: Edge[] }): VNode {
  return (
    <figure>
      <div class="cycle">
        <Ring edges={edges} />
        <ol>
          {edges.slice(0, MOST_EDGES).map((edge) => (
            <li>
              <div class="operation">
                <b>{transactionOf(edge).name}</b> <code>{clip(transactionOf(edge).steps, LONGEST_LABEL)}</code>
                <small>
                  {processName(edge.from)}, {describePositions(edge.from)}
                </small>
              </div>
              <p>
                <b>
                  ↓ {nameOf(edge)} ({signOf(edge)}).
                </b>{' '}
                {clip(edge.sentence, LONGEST_LABEL)}
              </p>
            </li>
          ))}
        </ol>
      </div>
      <figcaption>
        Each transaction must come before the next, and the last before the first. No order of them can satisfy that.
      </figcaption>
      <LeftOut amount={edges.length - MOST_EDGES} what="transaction" where="the result's JSON" />
    </figure>
  );
}
