import { HoldpointError } from '../domain/errors.js';
import {
  type Destination,
  destinationSchema,
  type Subject,
  type Subscription,
  subjectSchema,
} from '../domain/subscription.js';
import { type Context, checked } from './context.js';

/** Every new run and plan reports to these. */
export function configuredDestinations({ config }: Context): Destination[] {
  return config().webhookNames.map((name) => ({ kind: 'webhook', address: { name } }));
}

/** A new subscription begins with the subject's latest event. The same one again changes nothing. */
export async function subscribe(context: Context, subject: Subject, destination: Destination): Promise<Subscription> {
  const { kind, id } = checked(subjectSchema, subject);
  const wanted = checked(destinationSchema, destination);
  const { ledger } = context;
  const subscription = await (kind === 'run'
    ? ledger.change(id, (tx) => tx.subscribe(wanted))
    : ledger.plans.change(id, (tx) => tx.subscribe(wanted)));
  try {
    if (context.temporal.endpoint) await context.temporal.wakeDelivery(subscription);
  } catch (error) {
    if (!(error instanceof HoldpointError)) throw error;
    context.notify(`The subscription is stored, and starts with the ${kind}'s next change. ${error.message}`);
  }
  return subscription;
}
