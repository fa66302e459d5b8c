import type { PlanView } from '../../client.js';
import type { Role } from '../../domain/access.js';
import { badInput, messageOf } from '../../domain/errors.js';
import type { Json } from '../../domain/json.js';
import type { ReadyPlanCommand } from '../../domain/plan/command.js';
import type { Words } from './words.js';

interface Form {
  usage: string;
  role: Role;
  pattern: RegExp;
  command(parts: string[], plan: PlanView): ReadyPlanCommand;
}

const forms: Record<string, Form> = {
  move: {
    usage: 'STEP before STEP',
    role: 'propose',
    pattern: /^(\S+)\s+before\s+(\S+)$/i,
    command: ([step = '', before = ''], { id }) => ({ type: 'move', planId: id, step, before }),
  },
  drop: {
    usage: 'STEP [REASON]',
    role: 'propose',
    pattern: /^(\S+)(?:\s+(.+))?$/s,
    command: ([step = '', reason], { id }) => ({ type: 'drop', planId: id, step, reason }),
  },
  gate: {
    usage: 'STEP',
    role: 'propose',
    pattern: /^(\S+)$/,
    command: ([step = ''], { id }) => ({ type: 'gate', planId: id, step }),
  },
  edit: {
    usage: 'STEP {JSON}',
    role: 'propose',
    pattern: /^(\S+)\s+`*\s*(\{.*\})\s*`*$/s,
    command: ([step = '', json = ''], { id }) => ({ type: 'edit', planId: id, step, input: inputOf(json) }),
  },
  answer: {
    usage: 'TEXT',
    role: 'propose',
    pattern: /^(.+)$/s,
    command([text = ''], { id, awaiting }) {
      if (awaiting?.kind !== 'question' || !awaiting.step) throw badInput(`Plan ${id} asks no question now.`);
      return { type: 'answer', planId: id, seen: awaiting.digest, step: awaiting.step, text };
    },
  },
  settle: {
    usage: 'NUMBER HOW',
    role: 'approve',
    pattern: /^(\d{1,6})\s+(.+)$/s,
    command: ([conflict, text = ''], { id }) => ({ type: 'settle', planId: id, conflict: Number(conflict), text }),
  },
  rewind: {
    usage: '[STEP] undo|keep',
    role: 'approve',
    pattern: /^(?:(\S+)\s+)?(undo|keep)$/i,
    command: ([to, how], { id }) => ({ type: 'rewind', planId: id, to: to ?? null, undo: isUndo(how) }),
  },
  stop: {
    usage: 'undo|keep',
    role: 'approve',
    pattern: /^(undo|keep)$/i,
    command: ([how], { id }) => ({ type: 'stop', planId: id, undo: isUndo(how) }),
  },
};

function isUndo(word = ''): boolean {
  return word.toLowerCase() === 'undo';
}

function inputOf(json: string): Record<string, Json> {
  try {
    return JSON.parse(json);
  } catch (error) {
    const hint = /[“”]/.test(json) ? ' It has curly quotes, and JSON takes straight ones.' : '';
    throw badInput(`The input is no JSON: ${messageOf(error)}.${hint} Nothing was changed.`);
  }
}

export interface PlanOrder {
  role: Role;
  /** Throws if the words do not fit the command. */
  commandFor(plan: PlanView): ReadyPlanCommand;
}

/** Null unless the words begin with the name of a plan command. */
export function readPlanOrder({ verb, rest, isMarked }: Words, prefix: string): PlanOrder | null {
  const form = isMarked && Object.hasOwn(forms, verb) ? forms[verb] : undefined;
  if (!form) return null;
  return {
    role: form.role,
    commandFor(plan) {
      const parts = form.pattern.exec(rest);
      if (!parts) throw badInput(`Write it as: ${prefix}${verb} ${form.usage}`);
      return form.command(parts.slice(1), plan);
    },
  };
}

export function planUsage(prefix: string): string[] {
  return Object.entries(forms).map(([verb, { usage }]) => `${prefix}${verb} ${usage}`);
}
