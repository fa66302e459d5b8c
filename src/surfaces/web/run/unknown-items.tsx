import { type ReactNode, useState } from 'react';
import { number } from '../../../domain/words.js';
import type { Choice, Item, Report } from '../server/types.js';
import { Values } from './item-rows.js';

type Resolution = Extract<Choice['command'], { type: 'resolve' }>;

const labels: Record<Resolution['outcome'], string> = {
  happened: 'It happened',
  repeat: 'Repeat it, and risk a duplicate',
  skip: 'Skip it',
};

interface Deciding {
  isBusy: boolean;
  choose(command: Resolution): void;
}

/** Narrows the report's choices about all unknown items to one item at a time. */
export function UnknownItems({ report, ...deciding }: Deciding & { report: Report }): ReactNode {
  const list = report.lists.find(({ filter }) => filter.state === 'unknown');
  const commands = report.choices.flatMap(({ command }) => (command.type === 'resolve' ? [command] : []));
  if (!list || commands.length === 0) return null;
  return (
    <>
      {list.first.map((item) => (
        <UnknownItem key={item.key} item={item} commands={commands} {...deciding} />
      ))}
      {list.total > list.first.length && (
        <p className="muted">{number(list.total - list.first.length)} more follow as you decide these.</p>
      )}
    </>
  );
}

function UnknownItem({ item, commands, isBusy, choose }: Deciding & { item: Item; commands: Resolution[] }): ReactNode {
  const [typed, setTyped] = useState('');
  const narrowed = (command: Resolution): Resolution => ({
    ...command,
    keys: [item.key],
    receipt: (command.outcome === 'happened' && typed.trim()) || undefined,
  });
  return (
    <section className="unknown stack tight" aria-label={`Unknown item ${item.key}`}>
      <h3>Item {item.key} may or may not have happened</h3>
      <Values item={item} />
      <p className="note warn">
        <strong>Evidence:</strong> {[item.reason, item.detail].filter(Boolean).join('\n')}
      </p>
      <div className="row">
        <input
          aria-label="Receipt"
          placeholder="Receipt, if you found one"
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
        {commands.map((command) => (
          <button
            key={command.outcome}
            type="button"
            disabled={isBusy}
            onClick={({ detail }) => detail < 2 && choose(narrowed(command))}
          >
            {labels[command.outcome]}
          </button>
        ))}
      </div>
    </section>
  );
}
