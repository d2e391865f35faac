// What the workload `contract` asks, with ZooKeeper's answers. These concern what lies outside the model of the tree.

export const CONTRACT = {
  'own-znodes': { question: 'for the children of /zookeeper', answer: 'config, quota' },
  'reserved-znodes': { question: 'to delete /, /zookeeper and its children', answer: 'BadArguments' },
  'config-acl': { question: 'for the ACL of /zookeeper/config, and to write to it', answer: 'world:anyone:1; NoAuth' },
  'config-data': { question: 'for the data of /zookeeper/config', answer: 'the members and a version' },
  'auth-scheme': {
    question: 'to give a znode the ACL auth::31 before and after a login, and to show it',
    answer: 'InvalidACL; ok; digest:LOGIN:31',
  },
  'ip-scheme': {
    question: 'to read znodes that are open to every address and to one other, and to store a malformed address',
    answer: 'ok; NoAuth; InvalidACL',
  },
  'stored-acl': {
    question: 'to show an ACL that was sent with one entry twice to a mere reader, and to store a digest with no hash',
    answer: 'world:anyone:1, digest:USER:x:31; InvalidACL',
  },
  'unknown-scheme': { question: 'for a login by a scheme that it lacks', answer: 'AuthFailed' },
  'who-am-i': { question: 'whoAmI after a login', answer: 'digest:USER, ip' },
  'multi-list': {
    question: 'in one multiRead for the children of an open, a missing and a closed znode',
    answer: 'a, closed; NoNode; NoAuth',
  },
  'all-ephemerals': { question: 'for the ephemeral znodes of a session under /', answer: 'a, b' },
  timeouts: { question: 'for a timeout of 1 ms and for one of a day', answer: 'minSessionTimeout; maxSessionTimeout' },
  'longest-ttl': { question: 'for a time to live of 2^40 - 1 ms and for one of 2^40 ms', answer: 'ok; BadArguments' },
  reaping: {
    question: 'which it keeps of some containers, TTL nodes and plain znodes, which are named after their states',
    answer: 'lasting, occupied, occupied-lapsed, plain, unused',
  },
} as const;

export type Clause = keyof typeof CONTRACT;

/** The value of an operation of `contract`, whose `f` is its clause. */
export interface ContractAnswer {
  node: number;
  answer: string;
}
