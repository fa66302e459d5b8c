import { type ReactNode, useState } from 'react';
import { inWords } from '../../../domain/report/progress.js';
import { Badge, StateBadge } from '../parts/badge.js';
import { FormDialog, Switcher } from '../parts/form.js';
import { TemporalLink } from '../parts/links.js';
import { MessageBox } from '../parts/message-box.js';
import { Failure, Unready } from '../parts/states.js';
import { Time } from '../parts/time.js';
import { useTitle } from '../route.js';
import { path, post } from '../server/http.js';
import { useFollow, useLive } from '../server/queries.js';
import type { History, ItemFilter, RunView } from '../server/types.js';
import { RunJournal } from './journal.js';
import { type List, Lists, ReportCard } from './report.js';

export function RunPage({ id }: { id: string }): ReactNode {
  const subject = path`/runs/${id}`;
  const { data: run, error } = useLive<RunView>(subject);
  const [isUndoing, setUndoing] = useState(false);
  useFollow(subject);
  useTitle(run ? `${inWords(run.state)}: ${run.title}` : id);
  if (!run) return <Unready error={error} />;
  const isIrreversible = run.policy === 'confirm_then_run';
  const isPruned = run.prunedAt !== undefined;
  return (
    <>
      <div className="page">
        <div className="heading">
          <div className="stack tight">
            <h1>{run.title}</h1>
            <p className="row">
              <StateBadge state={run.noWorker ? 'no_worker' : run.state} clean={run.clean} />
              {isIrreversible && <Badge tone="bad">Cannot be stopped or undone</Badge>}
              {isPruned && <Badge>Pruned</Badge>}
              {run.title !== id && <code className="muted">{id}</code>}
              <TemporalLink id={id} />
            </p>
          </div>
          {!isIrreversible && !isPruned && run.live > 0 && (
            <button type="button" onClick={() => setUndoing(true)}>
              Undo…
            </button>
          )}
        </div>
        <ReportCard report={run.report} run={run} digest={run.awaiting?.digest} />
        {isPruned ? (
          <section className="stack records" aria-label="Who did what">
            <RunHistory runId={id} />
          </section>
        ) : (
          <Records run={run} />
        )}
      </div>
      {!isPruned && (
        <MessageBox
          subject={subject}
          // A preview has the notice beside its choices.
          notice={run.state === 'running' || run.state === 'paused' ? run.notice : null}
          placeholder={isIrreversible ? 'Leave a message' : 'Say what should change'}
          offersPause={!isIrreversible && run.state === 'running'}
        />
      )}
      {isUndoing && (
        <FormDialog
          title="Undo"
          onClose={() => setUndoing(false)}
          send={({ where }) => post(`${subject}/undo?timeout=2`, { where: where?.trim() || undefined })}
        >
          <p>You see what would be restored, and which rows someone else has changed, before anything is written.</p>
          <label>
            Only the rows where (optional)
            <input name="where" className="code" placeholder="status = 'cancelled'" autoComplete="off" />
          </label>
          <button type="submit" className="primary">
            Preview the undo
          </button>
        </FormDialog>
      )}
    </>
  );
}

type Tab = 'items' | 'journal' | 'history' | '';

/** While the report shows items of its own, the full list waits until it is asked for. */
function Records({ run }: { run: RunView }): ReactNode {
  const [chosen, choose] = useState<Tab>('');
  const tab = chosen || (run.report.lists.length > 0 ? '' : 'items');
  const byState = Object.entries(run.counts).map(
    ([state, total]): List => ({ title: inWords(state), total, filter: { state } as ItemFilter }),
  );
  const lists = [{ title: 'All', total: run.total, filter: {} }, ...byState].filter(({ total }) => total > 0);
  return (
    <section className="stack records" aria-label="Records">
      <Switcher<Tab>
        label="Records"
        value={tab}
        onChange={choose}
        options={[
          ['items', 'All items'],
          ['journal', 'Journal'],
          ['history', 'Who did what'],
        ]}
      />
      {tab === 'items' &&
        (lists.length > 0 ? <Lists runId={run.id} lists={lists} /> : <p className="muted">There are no items.</p>)}
      {tab === 'journal' && <RunJournal runId={run.id} version={`${run.state} ${run.awaiting?.digest}`} />}
      {tab === 'history' && <RunHistory runId={run.id} />}
    </section>
  );
}

export function RunHistory({ runId }: { runId: string }): ReactNode {
  const { data, error } = useLive<History>(path`/runs/${runId}/history`);
  if (!data) return <Failure error={error} />;
  const decisions = data.decisions.map(({ command, refusal, ...deed }) => {
    const outcome = command.type === 'resolve' ? ` as ${command.outcome}` : '';
    return { ...deed, text: `${inWords(command.type)}${outcome}${refusal ? `, refused: ${refusal}` : ''}` };
  });
  const messages = data.messages.map((message) => ({ ...message, text: `“${message.text}”` }));
  return (
    <div>
      <p className="journal-line">Started by {data.author}.</p>
      {[...messages, ...decisions]
        .sort((a, b) => a.at.localeCompare(b.at))
        .map(({ id, at, actor, text }) => (
          <p key={id} className="journal-line">
            <Time at={at} exact />
            <strong>{actor}</strong>
            <span className="what">{text}</span>
          </p>
        ))}
    </div>
  );
}
