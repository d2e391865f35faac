import { basename } from 'node:path';
import type { LogLevel } from '../../../history/plan.js';

/** Lines carry no time of their own, since the runtime puts the run's time before each. */
const librariesAt = (level: string) => [
  {
    jar: /^slf4j-simple/,
    files: {},
    options: ['-Dorg.slf4j.simpleLogger.showShortLogName=true', `-Dorg.slf4j.simpleLogger.defaultLogLevel=${level}`],
  },
  {
    jar: /^(log4j-1|reload4j)/,
    options: ['-Dlog4j.configuration=file:log4j.properties'],
    files: {
      'log4j.properties': `log4j.rootLogger=${level}, console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.layout=org.apache.log4j.PatternLayout
log4j.appender.console.layout.ConversionPattern=[%t] %p %c{1} - %m%n
`,
    },
  },
  {
    jar: /^logback-classic/,
    options: ['-Dlogback.configurationFile=logback.xml'],
    files: {
      'logback.xml': `<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <encoder><pattern>[%thread] %level %logger{0} - %msg%n</pattern></encoder>
  </appender>
  <root level="${level}"><appender-ref ref="console"/></root>
</configuration>
`,
    },
  },
];

/** Makes whichever logging library is on the classpath print the same lines to the console. */
export function loggingFor(
  classpath: string[],
  level: LogLevel = 'info',
): { options: string[]; files: Record<string, string> } {
  const present = librariesAt(level.toUpperCase()).filter(({ jar }) =>
    classpath.some((path) => jar.test(basename(path))),
  );
  return {
    options: present.flatMap(({ options }) => options),
    files: Object.assign({}, ...present.map(({ files }) => files)),
  };
}
