const hex = (value) => `0x${value.toString(16)}`;
const shifted = (zxid, by) => hex(BigInt(zxid) + BigInt(by));
const isOk =
  (...names) =>
  ({ kind, type, f }) =>
    kind === 'request' && type === 'ok' && names.includes(f);
const hasStat = isOk('exists', 'getData', 'getChildren', 'setData');
const ofValue = (change) => (event) => ({ ...event, value: { ...event.value, ...change(event.value) } });
const ofStat = (field, change) => ({
  suits: hasStat,
  alter: ofValue(({ stat }) => ({ stat: { ...stat, [field]: change(stat[field]) } })),
});
const isEvent = ({ f }) => f === 'watch';

/** Ways to falsify one fact of a history. `alter` gives the event that takes the place of one that `suits`. */
export const ALTERATIONS = {
  data: { suits: isOk('getData'), alter: ofValue(({ data }) => ({ data: `${data.slice(0, -1)}!` })) },
  version: ofStat('version', (version) => version + 1),
  cversion: ofStat('cversion', (cversion) => cversion + 2),
  aversion: ofStat('aversion', (aversion) => aversion + 1),
  numChildren: ofStat('numChildren', (count) => count + 1),
  dataLength: ofStat('dataLength', (length) => length + 1),
  czxid: ofStat('czxid', (zxid) => shifted(zxid, -1)),
  mzxid: ofStat('mzxid', (zxid) => shifted(zxid, -1)),
  pzxid: ofStat('pzxid', (zxid) => shifted(zxid, 2 ** 20)),
  ephemeralOwner: {
    suits: (event) => hasStat(event) && event.value.stat.ephemeralOwner !== '0x0',
    alter: ofStat('ephemeralOwner', () => '0x0').alter,
  },
  'a child too few': {
    suits: (event) => isOk('getChildren')(event) && event.value.children.length > 0,
    alter: ofValue(({ children }) => ({ children: children.slice(1) })),
  },
  'the name of a child': {
    suits: (event) => isOk('getChildren')(event) && event.value.children.length > 0,
    alter: ofValue(({ children }) => ({ children: ['stranger', ...children.slice(1)] })),
  },
  'a zxid from the future': {
    suits: isOk('create', 'delete', 'setData', 'getData'),
    alter: (event) => ({ ...event, zxid: shifted(event.zxid, 2 ** 20) }),
  },
  'a success for a refusal': {
    suits: ({ f, error }) =>
      (f === 'create' && error === 'NodeExists') || (f === 'delete' && ['NoNode', 'BadVersion'].includes(error)),
    alter: ({ error, ...event }) => ({
      ...event,
      type: 'ok',
      value: { ...event.value, ...(event.f === 'create' && { created: event.value.path }) },
    }),
  },
  'a refusal for a success': {
    suits: isOk('setData'),
    alter: (event) => ({ ...event, type: 'fail', error: 'NoNode' }),
  },
  'the type of an event': {
    suits: isEvent,
    alter: ofValue(({ event }) => ({ event: event === 'NodeDeleted' ? 'NodeDataChanged' : 'NodeDeleted' })),
  },
  'the path of an event': { suits: isEvent, alter: ofValue(() => ({ path: '/stranger' })) },
};
