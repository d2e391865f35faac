import { basename, delimiter } from 'node:path';
import type { Launch, Settings, Target } from '../../../harness/target.js';
import { InputError } from '../../../history/input-error.js';
import type { LogLevel } from '../../../history/plan.js';
import { timingOf } from '../settings.js';
import type { Build } from './build.js';
import { needsCommonList, RECONFIG, RECONFIG_SETTINGS, withCommonList } from './common-list.js';
import { checkSessionBounds } from './config-validity.js';
import { JAVA_ENVIRONMENT } from './java.js';
import { loggingFor } from './logging.js';
import { wantsNetty } from './netty.js';
import { capabilitiesAsOursOf, capabilitiesOf, within } from './releases.js';
import { checkJvmArgs, checkSettings } from './setting-rules.js';
import { probeWithSrvr } from './srvr.js';
import { FILE_PREFIXES, zooCfg } from './zoo-cfg.js';

/** The Java that runs a build. */
export interface Jvm {
  command: string;
  /** The user's own, which come last and so win. */
  args: string[];
  logLevel?: LogLevel;
  container?: Launch['container'];
}

const DAY_MS = 86_400_000;

/** Releases ignore the keys that they do not know. */
const DEFAULTS: Settings = { maxClientCnxns: '0', 'admin.enableServer': 'false', reconfigEnabled: 'false' };

/** The keys that ZooKeeper turns into system properties. */
const DEFAULT_PROPERTIES: Settings = {
  preAllocSize: '1024',
  '4lw.commands.whitelist': '*',
  extendedTypesEnabled: 'true',
};

/** Agents and remote JMX bind where they please. */
const MAY_LISTEN = /^-(agentlib|agentpath|javaagent|Xrun|Dcom\.sun\.management\.)/;

/** The JVM would keep a name's address for 30 s, and its absence for 10 s, which outlasts any fault. */
const SHORT_NAME_CACHE = {
  files: { 'java.security': 'networkaddress.cache.negative.ttl=1\n' },
  // The JDK's own security properties set the time for an absence, and outrank any system property.
  options: ['-Dsun.net.inetaddr.ttl=1', '-Djava.security.properties=java.security'],
};

/** A server without Netty would only exit, with a stack trace. */
function checkNetty(settings: Settings, { args }: Jvm, { name, classpath }: Build): void {
  if (!wantsNetty(settings, args) || classpath.some((path) => basename(path).startsWith('netty'))) return;
  throw new InputError(
    `serverCnxnFactory, TLS or SASL asks for Netty, which is not among the jars of ${name}.`,
    "Put Netty's jars beside ZooKeeper's, or leave that setting out.",
  );
}

/** A run starts many short-lived JVMs, so a cheap start counts for more than peak speed. */
function jvmOptions(userArgs: string[]): string[] {
  // Two collectors are an error, where for other options the last one wins.
  const choosesCollector = userArgs.some((arg) => /^-XX:\+Use\w+GC$/.test(arg));
  return [
    ...(choosesCollector ? [] : ['-XX:+UseSerialGC']),
    '-XX:TieredStopAtLevel=1',
    // Ten times the usual, or a quarter of a start goes into compiling code that never runs again.
    '-XX:Tier3InvocationThreshold=2000',
    '-XX:Tier3MinInvocationThreshold=1000',
    '-XX:Tier3CompileThreshold=20000',
    '-XX:-UsePerfData',
    '-Djava.net.preferIPv4Stack=true',
    '-Dzookeeper.jmx.log4j.disable=true',
    '-Dznode.container.checkIntervalMs=250',
  ];
}

/**
 * Up to 3.4.5, a wall clock between April 2022 and September 2039 overwrites the server's byte of session ids, so that
 * servers hand out the same ones (ZOOKEEPER-1622). Whole days keep the time of day true.
 */
function offsetToSafeDate(): number {
  return Math.round((Date.UTC(2013, 0, 1) - Date.now()) / DAY_MS) * DAY_MS;
}

export function zookeeperTarget(build: Build, jvm: Jvm): Target {
  const { name, version, classpath, sha256 } = build;
  checkJvmArgs(jvm.args);
  const isEarly = !within(version, '3.4.6');
  const clockOffsetMs = isEarly ? offsetToSafeDate() : undefined;
  // A key of zoo.cfg would replace the user's system property of that name.
  const isUsers = (key: string): boolean => jvm.args.some((arg) => arg.startsWith(`-Dzookeeper.${key}=`));
  const properties = Object.entries(DEFAULT_PROPERTIES).filter(([key]) => !isUsers(key));
  const defaults = { ...DEFAULTS, ...Object.fromEntries(properties) };
  const logging = loggingFor(classpath, jvm.logLevel);
  return {
    subject: { name, version, sha256 },
    capabilities: [...capabilitiesOf(version), ...capabilitiesAsOursOf(version)],
    timing(settings) {
      checkSettings(settings);
      checkSessionBounds(settings);
      checkNetty(settings, jvm, build);
      return timingOf(settings);
    },
    launch(given) {
      const { dynamic, otherVersion = version } = given;
      // Before 3.5 a leader sends no list. Nodes that have names all have one list already.
      const sharesList = !given.advertised && within(version, '3.5.0') && [version, otherVersion].some(needsCommonList);
      const { layout, redirects } = sharesList || dynamic ? withCommonList(given) : { layout: given };
      const config = { 'zoo.cfg': zooCfg(layout, defaults, dynamic && RECONFIG_SETTINGS) };
      const names = given.advertised && SHORT_NAME_CACHE;
      return {
        files: {
          ...logging.files,
          ...names?.files,
          ...(dynamic?.keepsItsList ? {} : config),
          'data/myid': `${layout.id}\n`,
        },
        command: jvm.command,
        args: [
          ...jvmOptions(jvm.args),
          // Snappy unpacks a library at each start, which a killed server would leave in the system's temporary folder.
          `-Dorg.xerial.snappy.tempdir=${layout.folder}/data`,
          ...logging.options,
          ...(names?.options ?? []),
          ...jvm.args,
          '-cp',
          classpath.join(delimiter),
          'org.apache.zookeeper.server.quorum.QuorumPeerMain',
          `${layout.folder}/zoo.cfg`,
        ],
        env: JAVA_ENVIRONMENT,
        container: jvm.container,
        filePrefixes: FILE_PREFIXES,
        bindsEveryInterface: isEarly || jvm.args.some((arg) => MAY_LISTEN.test(arg)),
        clockOffsetMs,
        redirects,
      };
    },
    probe: probeWithSrvr,
    reconfig: RECONFIG,
  };
}
