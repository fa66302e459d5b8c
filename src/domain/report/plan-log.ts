import type { Entry } from '../plan/log.js';
import { answerIn } from '../plan/plan.js';
import { shorten } from '../words.js';
import { authorName } from './progress.js';
import { present } from './report.js';

/** `nameOf` gives the id of the step with a number. */
export function entryInWords(entry: Entry, nameOf: (step: number) => string): string {
  switch (entry.type) {
    case 'created':
      return `${entry.actor} gave the goal: ${entry.goal}`;
    case 'opened':
      return 'a workflow took the plan up';
    case 'revised': {
      const added = entry.add?.map(({ id, replaces }) => (replaces ? `${id} (for ${replaces})` : id)).join(', ');
      const changes = present(added && `added ${added}`, entry.strike?.length && `struck ${entry.strike.join(', ')}`);
      return `${authorName(entry.by)} ${shorten(changes.join('; '), 200) || 'changed no step'}: ${entry.reason}`;
    }
    case 'planner_failed':
      return `the planner failed: ${entry.cause}`;
    case 'moved':
      return `${entry.actor} moved ${nameOf(entry.step)} ${entry.before === null ? 'to the end' : `before ${nameOf(entry.before)}`}`;
    case 'gated':
      return `${entry.actor} marked ${nameOf(entry.step)} as needing approval`;
    case 'approved':
    case 'resumed':
    case 'accepted':
      return `${entry.actor} ${entry.type} the plan`;
    case 'step_approved':
      return `${entry.actor} approved ${nameOf(entry.step)}`;
    case 'started':
      return `${nameOf(entry.step)} started${entry.runId ? `, as run ${entry.runId}` : ''}`;
    case 'asked':
      return `${nameOf(entry.step)} asked: ${entry.question}`;
    case 'finished': {
      const answer = entry.actor && answerIn(entry.output);
      if (answer) return `${entry.actor} answered ${nameOf(entry.step)}: ${answer}`;
      return `${nameOf(entry.step)} finished${entry.actor ? `, by ${entry.actor}` : ''}${entry.doubt ? `, but ${entry.doubt}` : ''}`;
    }
    case 'interrupted':
      return `${nameOf(entry.step)} was interrupted`;
    case 'failed':
      return `${nameOf(entry.step)} failed: ${entry.problem}`;
    case 'retried':
      return `${entry.actor} ran ${nameOf(entry.step)} again`;
    case 'said':
      return `${entry.message.actor} wrote: ${entry.message.text}`;
    case 'conflict':
      return `results disagree: ${entry.text}`;
    case 'settled':
      return `${entry.actor} settled conflict ${entry.conflict}: ${entry.text}`;
    case 'ending': {
      const what =
        entry.kind === 'stop' ? 'stop' : `rewind to ${entry.after === null ? 'the start' : nameOf(entry.after)}`;
      return `${entry.actor} asked to ${what}, and to ${entry.undo ? 'undo' : 'keep'} the writes`;
    }
    case 'undoing':
      return `the undo of run ${entry.runId} was ${entry.accepted ? 'begun' : 'proposed'}`;
    case 'ended':
      return 'the rewind or stop was through';
    case 'pruned':
      return 'the plan was pruned';
  }
}
