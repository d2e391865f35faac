/** The keys of ZooKeeper's administrator's guide and its source, in every release. Some begin a whole family. */
const KNOWN_KEYS = `
  tickTime initLimit syncLimit minSessionTimeout maxSessionTimeout dataDir dataLogDir dynamicConfigFile clientPort
  clientPortAddress clientPortListenBacklog secureClientPort secureClientPortAddress observerMasterPort peerType
  maxClientCnxns maxCnxns globalOutstandingLimit preAllocSize snapCount commitLogCount snapSizeLimitInKb
  snapshotSizeFactor txnLogSizeLimitInKb forceSync forceSnapshotSync syncEnabled skipACL leaderServes electionAlg
  standaloneEnabled reconfigEnabled extendedTypesEnabled emulate353TTLNodes localSessionsEnabled
  localSessionsUpgradingEnabled quorumListenOnAllIPs cnxTimeout quorumCnxnTimeoutMs tcpKeepAlive clientTcpKeepAlive
  electionPortBindRetry connectToLearnerMasterLimit maxTimeToWaitForEpoch leaderConnectDelayDuringRetryMs
  maxResponseCacheSize maxGetChildrenResponseCacheSize maxInProcessingDeadWatchers bitHashCacheSize watchManagerName
  watcherCleanThreadsNum watcherCleanThreshold watcherCleanIntervalInSeconds serverCnxnFactory flushDelay
  maxWriteQueuePollTime maxBatchSize enforceQuota enableEagerACLCheck maxConcurrentSnapSyncs maxConcurrentDiffSyncs
  largeRequestMaxBytes largeRequestThreshold intBufferStartingSizeBytes connectionMaxTokens connectionTokenFillTime
  connectionTokenFillCount connectionFreezeTime connectionDropIncrease connectionDropDecrease connectionDecreaseRatio
  requestThrottleLimit requestThrottleStallTime requestThrottleDropStale requestStaleLatencyCheck
  requestStaleConnectionCheck advancedFlowControlEnabled throttledOpWaitTime throttled_op_wait_time oraclePath
  forward_learner_requests_to_commit_processor_disabled sslQuorum sslQuorumReloadCertFiles portUnification superUser
  ensembleAuthName sessionRequireClientSASLAuth requireClientAuthScheme allowSaslFailedClients jaasLoginRenew traceFile
  fips-mode fsync.warningthresholdms digest.enabled jute.maxbuffer jute.maxbuffer.extrasize readonlymode.enabled
  4lw.commands.whitelist outstandingHandshake.limit closeSessionTxn.enabled serializeLastProcessedZxid.enabled
  jvm.pause. datadir.autocreate db.autocreate client.certReload client.portUnification sasl. java.security.auth.login.config
  server. group. weight. autopurge. snapshot. audit. admin. metricsProvider. ssl. quorum. kerberos. authProvider.
  enforce.auth. multiAddress. fastleader. leader. learner. follower. observer. observerMaster. nio. netty.
  commitProcessor. znode.container. messageTracker. pathStats. jmx. ephemeralNodes. DigestAuthenticationProvider.
  IPAuthenticationProvider. X509AuthenticationProvider. SASLAuthenticationProvider. connection_throttle_ request_throttle_
  request_throttler. request_stale_`
  .trim()
  .split(/\s+/);

/** People often keep the `zookeeper.` of a system property before a key. */
export function isKnownSetting(key: string): boolean {
  const bare = key.replace(/^zookeeper\./, '');
  return KNOWN_KEYS.some((known) => (/[._]$/.test(known) ? bare.startsWith(known) : bare === known));
}
