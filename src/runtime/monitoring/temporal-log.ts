import {
  type Logger,
  type LogLevel,
  type LogMetadata,
  makeTelemetryFilterString,
  type RuntimeOptions,
} from '@temporalio/worker';
import { messageOf } from '../../domain/errors.js';
import { planWorkflowType, workflowType } from '../../workflows/messages.js';
import type { Log } from './log.js';

/** What Temporal calls information is its own life cycle, which the worker's events tell more briefly. */
const levels = { TRACE: null, DEBUG: 'debug', INFO: 'debug', WARN: 'warn', ERROR: 'error' } as const;

/** Sends the logs of Temporal's SDK and of its native core to ours. */
export function loggingTo(log: Log): RuntimeOptions {
  const write = (level: LogLevel, message: string, meta: LogMetadata = {}): void => {
    const ours = levels[level];
    if (ours && log.isLevelEnabled(ours)) log[ours](fieldsOf(meta), message);
  };
  const logger: Logger = {
    log: write,
    trace: () => {},
    debug: (message, meta) => write('DEBUG', message, meta),
    info: (message, meta) => write('INFO', message, meta),
    warn: (message, meta) => write('WARN', message, meta),
    error: (message, meta) => write('ERROR', message, meta),
  };
  const filter = makeTelemetryFilterString({ core: log.isLevelEnabled('debug') ? 'INFO' : 'WARN', other: 'ERROR' });
  return { logger, telemetryOptions: { logging: { filter, forward: {} } } };
}

/** Only named fields pass: the others hold task tokens and options, and Temporal's own `runId` is not ours. */
function fieldsOf({
  sdkComponent,
  workflowType: type,
  workflowId,
  activityType,
  attempt,
  state,
  error,
}: LogMetadata): object {
  return {
    event: 'temporal',
    component: sdkComponent,
    ...(type === workflowType && { runId: workflowId }),
    ...(type === planWorkflowType && { planId: workflowId }),
    activity: activityType,
    attempt,
    state,
    error: error === undefined ? undefined : messageOf(error),
  };
}
