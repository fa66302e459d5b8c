import { z } from 'zod';
import type { PlanView, RunView } from '../../client.js';
import { clipTo } from '../../domain/clip.js';
import type { Report } from '../../domain/report/report.js';
import { longestWaitSeconds } from '../present/requests.js';
import { pageOf } from './toolbox.js';

// An agent decides nothing, so it gets neither the digests nor the commands that decisions are made with.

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
