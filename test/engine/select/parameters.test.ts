import { describe, expect, test } from 'vitest';
import type { Job } from '../../../src/domain/run/job.js';
import type { Scalar } from '../../../src/domain/value.js';
import { dialects, useProject } from '../../support/project.js';
import { holdpoint, writeJob } from '../../surfaces/cli/cli.js';

const job: Job = {
  params: { loud: true, amount: 10, code: 'A', free: null },
  select: { from: 'shop.orders', where: 'id = 1' },
  update: {
    set: {
      note: '{% if params.loud %}LOUD{% else %}quiet{% endif %} {{ params.amount | json }} {{ params.code | json }} {{ params.free | json }}',
    },
  },
};

describe.each(dialects)('a parameter takes the type of its default, on %s', (target) => {
  const project = useProject({ target, orders: 1 });
  const note = async () => (await project.shop.orders())[0]?.note;

  test('from the command line', async () => {
    const args = ['--param', 'loud=false', '--param', 'amount=7', '--param', 'code=8', '--param', 'free=9'];
    const { code } = await holdpoint(project, 'run', writeJob(project, job), '--yes', '--id', project.newId(), ...args);
    expect([code, await note()]).toEqual([0, 'quiet 7 "8" "9"']);
  });

  test.each<[Record<string, Scalar>, string]>([
    [{ loud: 'FALSE', amount: '12.50', code: 5, free: false }, 'quiet 12.50 "5" false'],
    [{ loud: 1, amount: '9007199254740993', code: null }, 'LOUD 9007199254740993 null null'],
  ])('from a program: %j', async (params, expected) => {
    await project.client.run(job, { id: project.newId(), yes: true, params });
    expect(await note()).toBe(expected);
  });

  test.each<[Record<string, Scalar>, string]>([
    [{ loud: 'nope' }, 'The parameter loud takes true or false, like its default true, not "nope".'],
    [{ amount: '1,5' }, 'The parameter amount takes a number, like its default 10, not "1,5".'],
    [{ amount: '' }, 'takes a number'],
    [{ amount: true }, 'takes a number'],
  ])('and %j is refused', async (params, message) => {
    const run = project.client.run(job, { id: project.newId(), yes: true, params });
    await expect(run).rejects.toMatchObject({ code: 'bad_input', message: expect.stringContaining(message) });
    expect(await project.shop.writeCount()).toBe(0);
  });

  test('so that text and the typed value join one run', async () => {
    const id = project.newId();
    await project.client.run(job, { id, yes: true, params: { loud: 'false' } });
    expect(await project.client.run(job, { id, yes: true, params: { loud: false } })).toMatchObject({ clean: true });
    expect(await project.shop.writeCount()).toBe(1);
  });
});
