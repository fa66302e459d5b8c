import type { RunOptions, SavedJob, Subject } from '../../client.js';
import { hashOf } from '../../domain/digest.js';
import { badInput } from '../../domain/errors.js';
import { present } from '../../domain/report/report.js';
import { demandRole, type Exchange } from './exchange.js';
import { plain } from './layout.js';
import { planUsage } from './plan-commands.js';
import type { Post, Text } from './platform.js';

export function help(prefix: string): Post {
  return plain(
    `${prefix}jobs lists the saved jobs.`,
    `${prefix}run JOB name=value other="two words" previews one. Nothing is written until someone approves.`,
    `${prefix}plan GOAL has the model plan it.`,
    `${prefix}status lists what is open here.`,
    "Any other message to a run or a plan pauses it. Say what is wrong, such as: exclude status = 'cancelled'",
    '',
    'To a plan:',
    ...planUsage(prefix),
  );
}

export function jobList(jobs: SavedJob[], prefix: string): Post {
  if (jobs.length === 0) return plain('There are no saved jobs. Name their files under `jobs` in holdpoint.yaml.');
  const lineOf = ({ name, title, params, reversible, problem }: SavedJob): string => {
    const given = params.map((param) =>
      param.default === undefined ? `${param.name}=…` : `[${param.name}=${param.default}]`,
    );
    const about = problem ?? present(title, !reversible && 'cannot be undone').join(', ');
    return `${[`${prefix}run`, name, ...given].join(' ')}  (${about})`;
  };
  return plain(...jobs.map(lineOf));
}

export async function startJob(exchange: Exchange<Text>, words: string): Promise<void> {
  demandRole(exchange, 'propose');
  const [, name = '', rest = ''] = /^(\S+)\s*(.*)$/s.exec(words) ?? [];
  if (!name) throw badInput(`Name a job. ${exchange.platform.prefix}jobs lists them.`);
  const params = paramsOf(rest);
  await start(exchange, 'run', name, (options) => exchange.client.runSaved(name, { ...options, params }));
}

export async function startPlan(exchange: Exchange<Text>, goal: string): Promise<void> {
  demandRole(exchange, 'propose');
  if (!goal) throw badInput(`Give a goal: ${exchange.platform.prefix}plan move the open orders of ACME`);
  await start(exchange, 'plan', 'goal', (options) => exchange.client.plan.start({ goal }, options));
}

async function start(
  { event, key, memory, following }: Exchange<Text>,
  kind: Subject['kind'],
  name: string,
  begin: (options: Pick<RunOptions, 'id' | 'reportTo' | 'detach'>) => Promise<unknown>,
): Promise<void> {
  // A repeat of the event gets the same id, and so joins what the first has started.
  const subject = { kind, id: `${name}-${hashOf(key).slice(0, 10)}` };
  await begin({ id: subject.id, reportTo: following.destinationsFor(subject, event.chat), detach: true });
  await memory.link(event.chat, event.messageId, subject);
}

/** Phones curl the quotes that are typed. */
const assignment = /^([^\s=]+)=(?:["“„]([^"“”]*)["“”]|['‘](.*?)['’]|([^\s"“„'‘]\S*))(?:\s+|$)/s;

export function paramsOf(text: string): Record<string, string> {
  const params = new Map<string, string>();
  for (let rest = text.trim(); rest !== ''; ) {
    const [found, name, ...values] = assignment.exec(rest) ?? [];
    if (!found || !name) throw badInput(`A parameter is name=value or name="two words", not: ${rest}`);
    if (params.has(name)) throw badInput(`The parameter ${name} is given twice.`);
    params.set(name, values.find((value) => value !== undefined) ?? '');
    rest = rest.slice(found.length);
  }
  return Object.fromEntries(params);
}
