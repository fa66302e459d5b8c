import type { ReactNode } from 'react';
import { inWords } from '../parts/badge.js';
import { Failure } from '../parts/states.js';
import { Time } from '../parts/time.js';
import { path } from '../server/http.js';
import { useLive } from '../server/queries.js';
import type { History } from '../server/types.js';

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
