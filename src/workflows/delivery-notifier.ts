import { proxyActivities } from '@temporalio/workflow';
import type { DeliveryActivities } from '../activities/deliver.js';
import type { Subject } from '../domain/subscription.js';

const { wakeDeliveries } = proxyActivities<DeliveryActivities>({
  startToCloseTimeout: '1m',
  heartbeatTimeout: '5s',
  retry: { initialInterval: '200ms', maximumInterval: '10s' },
});

/** Wakes a subject's `deliver` workflows, beside the subject's own work and never in its way. */
export class DeliveryNotifier {
  private announced = 0;
  private open = 0;

  constructor(private readonly subject: Subject) {}

  /** A workflow that ends before this holds would leave its last event untold. */
  get isDone(): boolean {
    return this.open === 0;
  }

  /** `event` is the number of the latest event, or absent if nobody is subscribed. */
  announce(event = 0): void {
    if (event <= this.announced) return;
    this.announced = event;
    this.open += 1;
    const close = (): void => {
      this.open -= 1;
    };
    wakeDeliveries(this.subject).then(close, close);
  }
}
