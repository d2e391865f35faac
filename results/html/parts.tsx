import type { ComponentChildren, VNode } from 'preact';
import { plural } from '../../history/format.js';

export type Tone = 'good' | 'bad' | 'unsure' | 'known' | 'plain';

export interface Children {
  children: ComponentChildren;
}

/** A state in a sign, a word and a colour. */
export interface Look {
  sign: string;
  word: string;
  tone: Tone;
}

export function Badge({ look }: { look: Look }): VNode {
  return (
    <span class={`badge ${look.tone}`}>
      <span aria-hidden="true">{look.sign}</span> {look.word}
    </span>
  );
}

export function Section({ id, title, children }: { id: string; title: string } & Children): VNode {
  return (
    <section id={id} aria-labelledby={`${id}-title`}>
      <h2 id={`${id}-title`}>{title}</h2>
      {children}
    </section>
  );
}

/** A wide table scrolls by itself, and leaves the page as it is. */
export function Table({ head, children }: { head: string[] } & Children): VNode {
  return (
    <div class="scrolls">
      <table>
        <thead>
          <tr>
            {head.map((name) => (
              <th scope="col">{name}</th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

/** Names and their values. Those with no value are left out. */
export function Facts({ facts }: { facts: Record<string, ComponentChildren> }): VNode {
  return (
    <dl class="facts">
      {Object.entries(facts).map(
        ([name, value]) =>
          value && (
            <div>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

export function Tile({ figure, label, children }: { figure: string; label: string } & Partial<Children>): VNode {
  return (
    <li>
      <b>{figure}</b> {label}
      {children && <small>{children}</small>}
    </li>
  );
}

/** Says how many things of a list a page does not show, and where they are. */
export function LeftOut({ amount, what, where }: { amount: number; what: string; where: string }): VNode | null {
  return amount > 0 ? (
    <p class="aside">
      Left out: {plural(amount, `more ${what}`)}. See {where}.
    </p>
  ) : null;
}

/** A link to another site. An address that is not a web page's stays text. */
export function WebLink({ address }: { address: string }): VNode {
  return /^https?:\/\//i.test(address) ? (
    <a href={address} rel="noreferrer">
      {address}
    </a>
  ) : (
    <span>{address}</span>
  );
}
