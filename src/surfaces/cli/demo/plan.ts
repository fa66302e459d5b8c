import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import type { Client, PlanView } from '../../../client.js';
import { HoldpointError } from '../../../domain/errors.js';
import type { PlanSpec } from '../../../domain/plan/spec.js';
import { standingLines, wholePlanLines } from '../plan/report.js';
import { choose, steerPlan } from '../plan/steer.js';
import { menuLines } from '../render.js';
import { createSampleShop, newAddress } from '../sample-shop.js';
import { readLine } from '../terminal.js';
import { configFor, countLines, startMailService } from './mail.js';
import { correction, readBack, where } from './orders.js';
import type { Scene, Stage } from './stage.js';

const id = 'moving-day';

const spec: PlanSpec = {
  goal: "Move ACME's orders, tell them, and have the sign on their door changed",
  restatement: `Set the address of ACME's unshipped orders to ${newAddress}, then mail ACME once.`,
  steps: [
    {
      id: 'find',
      tool: 'query',
      why: 'The later steps should work on one fixed list.',
      assumes: ['Orders that have shipped keep their address.'],
      input: { from: 'shop.orders', where },
    },
    {
      id: 'move',
      tool: 'bulk',
      why: 'This can be undone, so it comes before the mail.',
      input: { select: { step: 'find' }, update: { set: { address: newAddress } } },
    },
    {
      id: 'tell',
      tool: 'send',
      why: 'The mail should count only what has really moved.',
      input: {
        select: { step: 'move', groupBy: 'customer' },
        via: 'mail',
        to: 'orders@{{ customer | downcase }}.example',
        subject: 'New address',
        text: '{{ items.size }} orders have moved.',
      },
    },
    { id: 'sign', tool: 'none', why: 'The sign on the door has to be changed by hand.' },
  ],
};

export const plan: Scene = {
  name: 'plan',
  summary: 'a plan moves orders and mails about them, is corrected, and ends in a rewind',
  async play(stage) {
    stage.narrate('This plan is written out, so it needs no model. Its mail goes to a stand-in on this machine.');
    const file = join(stage.directory, 'shop.db');
    createSampleShop(file);
    const service = await startMailService(() => {});
    const shop = new Sqlite(file, { readonly: true });
    const countAtTargets = (): void => {
      stage.narrate('Read back from the table, and counted at the mail service:');
      stage.show(...readBack(shop), '', ...countLines(service.inbox()));
    };
    try {
      const client = await stage.open(configFor(service.url));
      await client.plan.start(spec, { id });
      const view = await (stage.interactive ? handOver(client) : perform(stage, client));
      countAtTargets();
      if (view.awaiting?.kind !== 'acceptance') return view;
      stage.narrate(
        'Then ACME calls: the move is off. You rewind instead of accepting:',
        `  holdpoint plan rewind ${id} --to find --undo`,
      );
      if (stage.interactive && (await readLine('Press Enter to rewind. ')) === null) return view;
      await client.plan.rewind(id, { to: 'find', undo: true });
      const rewound = await client.plan.wait(id);
      stage.show(...wholePlanLines(rewound));
      countAtTargets();
      stage.narrate('The orders are back. The mail stays sent, and goes out again only if someone says `again`.');
      return rewound;
    } finally {
      shop.close();
      service.close();
    }
  },
};

function mailsAboutCancelled({ awaiting, steps }: PlanView): boolean {
  return awaiting?.kind === 'step' && awaiting.step === 'tell' && steps[1]?.run?.counts.undone === 0;
}

function handOver(client: Client): Promise<PlanView> {
  return steerPlan(client, id, {
    until: ({ awaiting }) => awaiting?.kind === 'acceptance',
    advice: (view) =>
      mailsAboutCancelled(view) ? ['# The mail counts cancelled orders too. Type:', `#   ${correction}`] : [],
  });
}

async function perform(stage: Stage, client: Client): Promise<PlanView> {
  for (;;) {
    const view = await client.plan.wait(id);
    stage.show(...(view.awaiting?.kind === 'plan' ? wholePlanLines(view) : standingLines(view)));
    const [choice] = view.report.choices;
    if (view.awaiting?.kind === 'acceptance') return view;
    if (!choice || view.state === 'blocked' || view.state === 'needs_decision') {
      throw new HoldpointError('refused', 'The demo cannot go on from here.');
    }
    stage.show(...menuLines(view));
    if (mailsAboutCancelled(view)) {
      stage.narrate("The mail's preview gives a mistake away. You write:", `  ${correction}`);
      await client.plan.say(id, correction);
    } else {
      stage.narrate(`You choose 1: ${choice.label}.`);
      await choose(client, choice);
    }
  }
}
