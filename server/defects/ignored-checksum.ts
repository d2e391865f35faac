import { type Defect, LenientReplica } from './defect.js';

class TrustingReplica extends LenientReplica {
  override isIntact(): boolean {
    return true;
  }
}

export const ignoredChecksum: Defect = {
  name: 'ignored-checksum',
  summary: 'a server replays its log without looking at the checksums, and so serves what a damaged disk gives it',
  parts: { Replica: TrustingReplica },
};
