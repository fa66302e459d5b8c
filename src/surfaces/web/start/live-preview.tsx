import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { dryRunNotice } from '../../../domain/report/progress.js';
import { counted } from '../../../domain/words.js';
import { Breakdown } from '../parts/bars.js';
import { useSettled } from '../parts/use-settled.js';
import { columnsOf } from '../run/columns.js';
import { ItemCells, ItemHeader } from '../run/item-rows.js';
import { Facts } from '../run/report.js';
import { request } from '../server/http.js';
import type { RunView } from '../server/types.js';
import { inFormWords } from './advice.js';

interface DryRun {
  run: RunView | undefined;
  /** It is of the job's own action, and not of a stand-in. */
  isWhole: boolean;
  isBehind: boolean;
  refusal: string | null | undefined;
}

/** A dry run of the job, made anew whenever the typing pauses. */
export function useDryRun(job: object | null, isWhole: boolean): DryRun {
  const typed = JSON.stringify({ job: job && { ...job, title: undefined }, isWhole });
  const settled = useSettled(typed);
  const asked: { job: object | null; isWhole: boolean } = JSON.parse(settled);
  const { data, error, isFetching } = useQuery({
    queryKey: ['dry run', settled],
    async queryFn({ signal }) {
      const body = JSON.stringify({ job: asked.job, dryRun: true });
      const run: RunView = await (await request('/runs', { method: 'POST', body, signal })).json();
      return { run, isWhole: asked.isWhole };
    },
    enabled: asked.job !== null,
    placeholderData: keepPreviousData,
    refetchOnWindowFocus: false,
  });
  const isBehind = job !== null && (isFetching || typed !== settled);
  const shown = job && !error ? data : undefined;
  const refusal = job && (error?.message ?? shown?.run.cause);
  return { run: shown?.run, isWhole: isWhole && shown?.isWhole === true, isBehind, refusal };
}

export function LivePreview({ run, isWhole, isBehind, refusal, missing }: DryRun & { missing?: string }): ReactNode {
  const preview = run?.preview;
  return (
    <section className="card stack" aria-label="Preview" aria-busy={isBehind}>
      <div className="heading" role="status">
        <h2>{preview ? `${counted(preview.count, 'row')} selected` : 'Preview'}</h2>
        {isBehind && <span className="muted">Counting…</span>}
      </div>
      {missing && <p className="muted">Next: {missing}</p>}
      {refusal && <p className="muted">There is no preview until the error in the form is mended.</p>}
      {preview && <Breakdown preview={preview} />}
      {isWhole && preview && <Sample run={run} />}
    </section>
  );
}

function Sample({ run }: { run: RunView }): ReactNode {
  return (
    <>
      <Facts facts={run.report.facts.filter((fact) => fact !== dryRunNotice).map(inFormWords)} run={run} />
      {run.report.lists.map(({ title, total, first: items, records }) => {
        const fields = [...new Set(items.flatMap(({ before, after }) => Object.keys(after ?? before ?? {})))];
        const columns = columnsOf({ items, fields, records, reversible: items.some(({ before }) => before) });
        return (
          <div key={title} className="stack tight">
            <h3>
              {title}: {items.length < total && `the first ${items.length} of `}
              {counted(total, 'item')}
            </h3>
            {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
            <section className="items" aria-label={title} tabIndex={0}>
              <table>
                <ItemHeader columns={columns} />
                <tbody>
                  {items.map((item) => (
                    <tr key={item.key}>
                      <ItemCells item={item} columns={columns} action={records?.action} />
                    </tr>
                  ))}
                </tbody>
              </table>
            </section>
          </div>
        );
      })}
    </>
  );
}
