import type { EffectSettings } from '../config/connections/index.js';
import type { Effect } from '../domain/effect/effect.js';
import { HoldpointError, messageOf } from '../domain/errors.js';
import { duration } from '../domain/words.js';
import { withoutSecrets } from './secrets.js';

export async function openEffect(settings: EffectSettings): Promise<Effect> {
  return withoutSecrets(await loadProvider(settings), settings);
}

/** Loaded on demand, so that a command that sends nothing starts quickly. */
async function loadProvider(settings: EffectSettings): Promise<Effect> {
  switch (settings.type) {
    case 'smtp':
      return (await import('./smtp/effect.js')).smtpEffect(settings);
    case 'resend':
      return (await import('./resend/effect.js')).resendEffect(settings);
    case 'postmark':
      return (await import('./postmark/effect.js')).postmarkEffect(settings);
    case 'http':
      return (await import('./http/effect.js')).httpEffect(settings);
  }
}

/** Tries the provider and its receipts, and says what becomes of an attempt that gets no answer. */
export async function describeEffect(settings: EffectSettings, effect: Effect): Promise<string> {
  await effect.check();
  await effect.lookUpReceipt?.({}, '0'.repeat(32)).catch((error: unknown) => {
    throw new HoldpointError(
      'unreachable',
      `${settings.identity} answers, but its receipts do not: ${messageOf(error)}`,
    );
  });
  const untested =
    settings.type === 'http' && settings.check === null ? ' (reached; give `check` to try the login)' : '';
  return `${settings.identity}${untested}; after a lost answer, ${remedyOf(effect)}`;
}

function remedyOf({ replay, lookUpReceipt }: Effect): string {
  if (replay.class === 'safe') return 'the call is repeated';
  if (replay.class === 'keyed') return `the call is repeated with its key, for ${duration(replay.keptForMs)}`;
  return lookUpReceipt ? 'its receipt is looked up' : 'a person decides';
}
