import { z } from 'zod';
import type { PlanView, RunView } from '../../client.js';
import { clipTo } from '../../domain/clip.js';
import { HoldpointError } from '../../domain/errors.js';
import type { Report } from '../../domain/report/report.js';
import { pageOf } from './toolbox.js';

// An agent decides nothing, so it gets neither the digests nor the commands that decisions are made with.

/** Less than the minute after which MCP clients give a call up. */
const longestWaitSeconds = 45;

export const waitSchema = z
  .number()
  .min(0)
  .max(longestWaitSeconds)
  .optional()
  .describe('Wait this long for it to end or to need a person. It does not wait for that person.');

function reportOf({ headline, facts, lists, choices }: Report<unknown>): object {
  return { headline, facts, lists, aPersonMayChoose: choices.map(({ label }) => label) };
}

export function runResult({ awaiting, report, ...view }: RunView): object {
  return {
    ...view,
    awaiting: awaiting && { kind: awaiting.kind, tellTheUser: `holdpoint status ${view.id}` },
    report: reportOf(report),
  };
}

export function planResult(plan: PlanView, paging = { after: 0, limit: 50 }): Promise<object> {
  const { awaiting, report, run, steps, ...view } = plan;
  const heading = {
    ...view,
    awaiting: awaiting && { kind: awaiting.kind, step: awaiting.step, tellTheUser: `holdpoint plan show ${view.id}` },
    run: run?.id ?? null,
    report: clipTo(reportOf(report), 12_000),
  };
  const shown = steps.map(({ run, ...step }) => ({
    ...step,
    run: run && { id: run.id, state: run.state, counts: run.counts, live: run.live, owed: run.owed },
  }));
  return pageOf(shown, paging, (page) => ({ ...heading, steps: page }));
}

interface Waiting {
  timeoutMs: number;
  signal: AbortSignal;
  onProgress(progress: { id: string }): void;
}

/** Does work that waits for a run or a plan. When the time is up, it gives that as it stands. */
export async function orAsItStands<View>(
  work: (waiting: Waiting) => Promise<View>,
  look: (id: string) => Promise<View>,
  signal: AbortSignal,
  seconds = longestWaitSeconds,
): Promise<View> {
  let id: string | undefined;
  const onProgress: Waiting['onProgress'] = (progress) => {
    id = progress.id;
  };
  try {
    return await work({ timeoutMs: seconds * 1000, signal, onProgress });
  } catch (error) {
    if (id === undefined || !(error instanceof HoldpointError) || error.code !== 'timeout') throw error;
    return look(id);
  }
}
