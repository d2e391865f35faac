import type { VNode } from 'preact';
import { clip } from '../../../history/format.js';
import type { Evidence } from '../../../history/result.js';
import { LeftOut } from '../../html/parts.js';
import { describePositions, LONGEST_LABEL, processName } from './witness.js';

type Edge = Extract<Evidence, { kind: 'cycle' }>['edges'][number];

const MOST_EDGES = 60;
const MOST_IN_A_RING = 12;
const NODE_RADIUS = 30;
const LABEL_ROOM = 96;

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

function Ring({ edges }: { edges: Edge[] }): VNode {
  const radius = Math.max(80, edges.length * 22);
  const turn = (2 * Math.PI) / edges.length;
  const clearance = (NODE_RADIUS + 4) / radius;
  const at = (angle: number, distance = radius) => ({
    x: Math.round(distance * Math.sin(angle)),
    y: Math.round(-distance * Math.cos(angle)),
  });
  const [halfWidth, halfHeight] = [radius + LABEL_ROOM, radius + NODE_RADIUS + 4];
  return (
    <svg
      class="ring"
      role="img"
      aria-label={`A ring of ${edges.length} transactions, each of which must come before the next`}
      width={2 * halfWidth}
      viewBox={`${-halfWidth} ${-halfHeight} ${2 * halfWidth} ${2 * halfHeight}`}
    >
      {edges.map((edge, position) => {
        const angle = position * turn;
        const [centre, start, end] = [at(angle), at(angle + clearance), at(angle + turn - clearance)];
        const label = at(angle + turn / 2, radius + 12);
        const heading = Math.round(((angle + turn - clearance) * 180) / Math.PI);
        return (
          <g>
            <path class="edge" d={`M${start.x} ${start.y}A${radius} ${radius} 0 0 1 ${end.x} ${end.y}`} />
            <path class="head" d="M2 0l-11 -5v10z" transform={`translate(${end.x} ${end.y}) rotate(${heading})`} />
            <text {...label} text-anchor={label.x > 0 ? 'start' : label.x < 0 ? 'end' : 'middle'}>
              {nameOf(edge)}
            </text>
            <circle cx={centre.x} cy={centre.y} r={NODE_RADIUS} />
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
        {edges.length <= MOST_IN_A_RING && <Ring edges={edges} />}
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
                <b>↓ {nameOf(edge)}.</b> {clip(edge.sentence, LONGEST_LABEL)}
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
