import { defineSearchAttributeKey } from '@temporalio/common';
import { setCurrentDetails, upsertSearchAttributes } from '@temporalio/workflow';
import type { PlanNext } from '../domain/plan/status.js';
import { progressInWords } from '../domain/report/progress.js';
import { itemStates } from '../domain/run/item.js';
import { type Status, upgraded } from '../domain/run/status.js';
import { counted, number } from '../domain/words.js';
import { plainInMarkdown, searchAttributes } from './messages.js';

const stateKey = defineSearchAttributeKey(searchAttributes.state, 'KEYWORD');
const titleKey = defineSearchAttributeKey(searchAttributes.title, 'TEXT');

export interface Shown {
  status: { state: string; title: string };
}

/** Shows the ledger's status of a run or a plan in the Temporal UI, to its search and to the `progress` query. */
export class ShownStatus<View extends Shown> {
  private indexed: string | undefined;
  private remark = '';

  constructor(
    private shown: View | undefined,
    private readonly detailsOf: (shown: View) => string[],
  ) {}

  get status(): View['status'] | undefined {
    return this.shown?.status;
  }

  show(shown: View, searchable: boolean): void {
    this.shown = shown;
    this.describe();
    const { state, title } = shown.status;
    if (!searchable || this.indexed === state) return;
    this.indexed = state;
    upsertSearchAttributes([
      { key: stateKey, value: state },
      { key: titleKey, value: title },
    ]);
  }

  note(remark: string): void {
    this.remark = remark;
    this.describe();
  }

  private describe(): void {
    if (!this.shown) return;
    setCurrentDetails([...this.detailsOf(this.shown), plainInMarkdown(this.remark)].filter(Boolean).join('\n\n'));
  }
}

export interface RunShown {
  status: Status;
}

export type PlanShown = Pick<PlanNext, 'status' | 'outline'>;

/** The paragraphs that the Temporal UI shows of a run. */
export function runDetails({ status }: RunShown): string[] {
  const { state, counts, awaiting } = status;
  const others = itemStates.filter((name) => name !== 'done' && counts[name] > 0);
  return [
    `**${state.replace('_', ' ')}**: ${progressInWords(upgraded(status))}`,
    others.map((name) => `${number(counts[name])} ${name}`).join(', '),
    awaiting ? waitsFor(awaiting.kind, awaiting.digest) : '',
  ];
}

export function planDetails({ status: { state, done, total, awaiting, conflicts }, outline }: PlanShown): string[] {
  const steps = outline.map(({ id, tool, state, struck }) => {
    const line = plainInMarkdown(`${id} (${tool})`);
    return struck ? `- ~~${line}~~` : `- ${line}: ${state}`;
  });
  return [
    `**${state.replace('_', ' ')}**: ${number(done)} of ${counted(total, 'step')} done`,
    conflicts > 0 ? counted(conflicts, 'unresolved conflict') : '',
    awaiting ? waitsFor([awaiting.kind, awaiting.step].filter(Boolean).join(' '), awaiting.digest) : '',
    steps.join('\n'),
  ];
}

function waitsFor(what: string, digest: string): string {
  return `Waits for a person (${what}, digest \`${digest}\`)`;
}
