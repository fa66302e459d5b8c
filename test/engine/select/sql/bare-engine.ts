import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import type { EngineContext } from '../../../../src/actions/attempt.js';
import { loadConfig } from '../../../../src/config/index.js';
import { parseJob } from '../../../../src/config/job-file.js';
import { Connections } from '../../../../src/connectors/connections.js';
import type { Correction } from '../../../../src/domain/run/correction.js';
import type { JobInput } from '../../../../src/domain/run/job.js';
import { asDefined, newRun } from '../../../../src/domain/run/run.js';
import type { Scalar } from '../../../../src/domain/value.js';
import { checkCorrection } from '../../../../src/engine/correct/check-correction.js';
import { reviseItems } from '../../../../src/engine/correct/revise.js';
import { executeItems } from '../../../../src/engine/execute/dispatch.js';
import { settleRun } from '../../../../src/engine/execute/settle.js';
import { decideCommand, lookAtRun, openRun } from '../../../../src/engine/run-state.js';
import { define } from '../../../../src/engine/select/define.js';
import { select } from '../../../../src/engine/select/select.js';
import { viewRun } from '../../../../src/engine/views.js';
import { Ledger } from '../../../../src/ledger/ledger.js';

/** The real engine and ledger on the connection `shop`, with a plain loop in place of Temporal. */
export async function bareEngine(shop: { type: string } & Record<string, unknown>) {
  const directory = mkdtempSync(join(tmpdir(), 'holdpoint-engine-'));
  const ledger = await Ledger.open({ type: 'sqlite', file: join(directory, 'ledger.db') });
  const file = join(directory, 'holdpoint.yaml');
  writeFileSync(file, JSON.stringify({ connections: { shop: { ...shop, sql: true } } }));
  const settings = { ...loadConfig(file).connection('shop') };
  const connections = new Connections(() => settings);
  onTestFinished(async () => {
    await Promise.all([connections.close(), ledger.close()]);
    rmSync(directory, { recursive: true });
  });
  const context: EngineContext = { ledger, connections, heartbeat: () => nextTurn() };

  async function drive(id: string) {
    for (;;) {
      const { step } = await lookAtRun(ledger, id);
      if (step.kind === 'wait' || step.kind === 'end') return viewRun(ledger, await ledger.read(id).load());
      if (step.kind === 'select') await select(context, id);
      else if (step.kind === 'revise') await reviseItems(context, id);
      else if (step.kind === 'settle') await settleRun(context, id);
      else await executeItems(context, { retryIntervalMs: 1, wake: async () => {} }, id);
    }
  }

  async function answer(runId: string, type: 'approve' | 'accept') {
    const seen = (await ledger.read(runId).load()).digest ?? '';
    const reply = await decideCommand(ledger, { id: randomUUID(), actor: 'ana', runId, type, seen });
    if (!reply.accepted) throw new Error(reply.message);
    return drive(runId);
  }

  async function create(input: JobInput, params: Record<string, Scalar> = {}) {
    const [id, job] = [randomUUID(), parseJob(input)];
    const { definition, revision } = await define(context, job, params, 'ana');
    await ledger.create(asDefined(newRun(id, id, job), definition), definition, revision);
    await openRun(ledger, id, id);
    return id;
  }

  async function correct(id: string, wanted: Correction) {
    const correction = checkCorrection(context, await ledger.read(id).definition(), wanted);
    await ledger.storeMessage(id, { id: randomUUID(), actor: 'ana', text: 'a correction', correction });
    const view = await drive(id);
    return view.proposal ? answer(id, 'accept') : view;
  }

  const preview = async (...job: Parameters<typeof create>) => drive(await create(...job));
  return {
    settings,
    context,
    create,
    drive,
    preview,
    correct,
    approve: (id: string) => answer(id, 'approve'),
    undo: (id: string) => correct(id, { excludeAll: true, undo: true }),
    async run(...job: Parameters<typeof create>) {
      const view = await preview(...job);
      return view.state === 'awaiting_approval' ? answer(view.id, 'approve') : view;
    },
  };
}

export function pasted(sql: string, cascade?: boolean): JobInput {
  return { statement: { via: 'shop', sql, cascade } };
}
