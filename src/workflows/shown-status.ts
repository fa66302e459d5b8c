import { defineSearchAttributeKey } from '@temporalio/common';
import { setCurrentDetails, upsertSearchAttributes } from '@temporalio/workflow';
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
