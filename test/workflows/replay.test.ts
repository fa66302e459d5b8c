import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { historyFromJSON } from '@temporalio/common/proto-utils';
import { Worker } from '@temporalio/worker';
import { expect, it } from 'vitest';
import * as workflows from '../../src/workflows/index.js';
import '../support/temporal-runtime.js';

const folder = new URL('histories/', import.meta.url);
const workflowBundle = { codePath: fileURLToPath(new URL('../../dist/workflow-bundle.js', import.meta.url)) };
const recorded = readdirSync(folder).map((name) => ({ name, json: readFileSync(new URL(name, folder), 'utf8') }));

async function replay(files: typeof recorded) {
  const histories = files.map(({ name, json }) => ({ workflowId: name, history: historyFromJSON(JSON.parse(json)) }));
  const errors: Record<string, string | undefined> = {};
  for await (const { workflowId, error } of Worker.runReplayHistories({ workflowBundle }, histories)) {
    errors[workflowId] = error?.message;
  }
  return errors;
}

it('replays every recorded history', async () => {
  expect(recorded.length).toBeGreaterThan(0);
  expect(await replay(recorded)).toStrictEqual(Object.fromEntries(recorded.map(({ name }) => [name, undefined])));
});

it('has a history of every workflow', () => {
  const types = recorded.map(
    ({ json }) => JSON.parse(json).events[0].workflowExecutionStartedEventAttributes.workflowType.name,
  );
  expect(new Set(types)).toEqual(new Set(Object.keys(workflows)));
});

it('would notice any of the workflows taking another step', async () => {
  const altered = Object.entries({ corrected: 'applyItem', plan: 'executeStep', delivered: 'deliverNext' }).map(
    ([name, activity]) => ({
      name,
      json: readFileSync(new URL(`${name}.json`, folder), 'utf8').replace(`"${activity}"`, '"somethingElse"'),
    }),
  );
  const noticed = expect.stringMatching(/nondeterminism/i);
  expect(await replay(altered)).toEqual({ corrected: noticed, plan: noticed, delivered: noticed });
});
