import { render } from 'preact-render-to-string';
import type { Result } from '../../history/result.js';

export function renderReport(result: Result): string {
  return `<!doctype html>${render(
    <html lang="en">
      <meta charset="utf-8" />
      <title>{result.tested}</title>
      <h1>
        {result.verdict}: {result.tested}
      </h1>
      {result.anomalies.map((anomaly) => (
        <p>
          <b>{anomaly.type}</b> {anomaly.message} {anomaly.guarantee}
        </p>
      ))}
      {result.doubts.map((doubt) => (
        <p>
          {doubt.cause} {doubt.nextStep}
        </p>
      ))}
    </html>,
  )}`;
}
