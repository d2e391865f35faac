import type { Load, Package } from '../../harness/package.js';
import type { Recorder } from '../../harness/recorder.js';
import type { Run } from '../../harness/run.js';
import type { NewPlan } from '../../history/plan.js';
import type { Anomaly } from '../../history/result.js';
import type { RunContext } from '../context.js';
import { optionOf } from '../options.js';

/** Ends the load before its time. The run then heals and makes its final reads, as any other does. */
export class EarlyEnd implements Package {
  private end!: (noteWhy: (recorder: Recorder) => void) => void;
  private readonly reason = new Promise<(recorder: Recorder) => void>((resolve) => {
    this.end = resolve;
  });

  constructor(
    private readonly plan: NewPlan,
    private readonly context: RunContext,
  ) {}

  async run({ recorder }: Run, load: Load): Promise<void> {
    void this.reason.then((noteWhy) => {
      if (load.time.signal.aborted) return;
      noteWhy(recorder);
      load.stop();
    });
  }

  readonly onAnomalies = (anomalies: Anomaly[]): void => {
    const { observer, allowKnown } = this.context;
    for (const anomaly of anomalies) observer?.onAnomaly?.(anomaly);
    const first = anomalies.find(({ known }) => !(known && allowKnown));
    if (first && !optionOf(this.plan, 'keepGoing'))
      this.end((recorder) => recorder.note('cut-off', { finding: first.type }));
  };

  readonly onLowRoom = (bytes: number): void => {
    const cause = `The load was ended early, because the store's disk had only ${Math.round(bytes / 2 ** 20)} MB left.`;
    this.end((recorder) => recorder.note('trouble', { cause, nextStep: 'Make room, or give another --store.' }));
  };
}
