import { ALL_OBJECTS, APPLICATION, INITIAL_VALUE, NODES, nameOfBarrier, nameOfObject } from './model.js';

const tag = (name: string, ...content: string[]): string => `<${name}>${content.join('')}</${name}>`;

function configClass(name: string, rdn: string, ...attributes: string[]): string {
  const key = [
    tag('name', rdn),
    tag('type', 'SA_STRING_T'),
    tag('category', 'SA_CONFIG'),
    tag('flag', 'SA_INITIALIZED'),
  ];
  return `<class name="${name}">${tag('category', 'SA_CONFIG')}${tag('rdn', ...key)}${attributes.join('')}</class>`;
}

function object(className: string, name: string, values: Record<string, number> = {}): string {
  const attributes = Object.entries(values).map(([key, value]) =>
    tag('attr', tag('name', key), tag('value', `${value}`)),
  );
  return `<object class="${className}">${tag('dn', name)}${attributes.join('')}</object>`;
}

/** What IMM loads when it has no database yet. `immClasses` come from the user's installation. */
export function immXml(immClasses: string): string {
  const value = [
    tag('name', 'value'),
    tag('type', 'SA_UINT32_T'),
    tag('category', 'SA_CONFIG'),
    tag('flag', 'SA_WRITABLE'),
  ];
  const names = [...ALL_OBJECTS.map(nameOfObject), ...NODES.map(nameOfBarrier)];
  return [
    '<?xml version="1.0" encoding="utf-8"?>',
    '<imm:IMM-contents xmlns:imm="http://www.saforum.org/IMMSchema">',
    immClasses,
    configClass('ZooquakeApplication', 'safApp'),
    configClass('ZooquakeObject', 'id', tag('attr', ...value)),
    object('ZooquakeApplication', APPLICATION),
    // This turns the persistent back end on.
    object('SaImmMngt', `safRdn=immManagement,${APPLICATION}`, { saImmRepositoryInit: 1 }),
    ...names.map((name) => object('ZooquakeObject', name, { value: INITIAL_VALUE })),
    '</imm:IMM-contents>\n',
  ].join('\n');
}
