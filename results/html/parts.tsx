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

function Cells({ head, children }: { head: string[] } & Children): VNode {
  return (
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
  );
}

/**
 * On a narrow screen, each row wraps into a block. There, a cell of the class `wide` takes a line of its own, and a
 * cell's `data-label` stands in for its column's head.
 */
export function Table(props: { head: string[] } & Children): VNode {
  return (
    <div class="table stacks">
      <Cells {...props} />
    </div>
  );
}

/**
 * A table that only makes sense as rows and columns. It scrolls by itself, with its first column in view,
 * and takes the focus, so that the arrow keys can move it.
 */
export function Matrix({ name, ...props }: { name: string; head: string[] } & Children): VNode {
  return (
    // biome-ignore lint/a11y/useSemanticElements: A fieldset is for forms.
    <div class="scrolls table matrix" role="group" aria-label={name} tabindex={0}>
      <Cells {...props} />
    </div>
  );
}

/** A command that one click selects. It breaks between options where it can. */
export function Command({ command }: { command: string }): VNode {
  return (
    <code class="command" tabindex={0}>
      {command.split(/(?= --)/).map((option) => (
        <span>{option}</span>
      ))}
    </code>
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
export function WebLink({ address, children = address }: { address: string } & Partial<Children>): VNode {
  return /^https?:\/\//i.test(address) ? (
    <a href={address} rel="noreferrer">
      {children}
    </a>
  ) : (
    <span>{children}</span>
  );
}
