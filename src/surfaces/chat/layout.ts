import { shorten } from '../../domain/words.js';
import { printable } from '../present/text.js';
import type { Post } from './platform.js';

/** Leaves room under Telegram's 4,096 characters for the choices and for who decided. */
const mostCharacters = 2800;
const longestLine = 600;
const longestButton = 60;
/** A phone cuts off a longer label. */
const labelThatFits = 32;

/** A post whose middle may be cut. */
export interface Draft {
  heading?: string;
  head: string[];
  body?: string[];
  tail?: string[];
  link?: string;
}

export interface Fitted {
  post: Post;
  /** The whole text, if the post had no room for it. */
  whole: string | null;
}

/** Data cannot begin a line of its own, and the message stays within every platform's limit. */
export function fitted({ heading, head, body = [], tail = [], link }: Draft): Fitted {
  const all = [...head, ...body, ...tail].map(printable);
  const lines = all.map((line) => shorten(line, longestLine));
  const title = heading === undefined ? undefined : shorten(printable(heading), 200);
  const end = lines.splice(lines.length - tail.length);
  let room = mostCharacters - end.join('\n').length;
  const cut = lines.findIndex((line) => {
    room -= line.length + 1;
    return room < 0;
  });
  const kept = cut === -1 ? lines : [...lines.slice(0, cut), `… and ${lines.length - cut} more lines`];
  const isWhole = cut === -1 && all.every((line) => line.length <= longestLine);
  return {
    post: { heading: title, lines: [...kept, ...end], ...(link && { link }) },
    whole: isWhole ? null : `${all.join('\n')}\n`,
  };
}

export function plain(...lines: string[]): Post {
  return fitted({ head: lines }).post;
}

export function withButtons(post: Post, token: string, choices: readonly { label: string }[]): Post {
  const labels = choices.map(({ label }) => shorten(printable(label), 100));
  const spellOut = labels.some((label) => label.length > labelThatFits);
  const shown = labels.map((label, index) => (spellOut ? `${index + 1}. ${label}` : label));
  return {
    ...post,
    lines: spellOut ? [...post.lines, '', ...shown] : post.lines,
    buttons: shown.map((label, index) => ({ label: shorten(label, longestButton), data: `${token}:${index}` })),
  };
}

export function readButton(data: string): { token: string; index: number } | null {
  const [, token, index] = /^([0-9a-f]{32}):(\d{1,2})$/.exec(data) ?? [];
  return token ? { token, index: Number(index) } : null;
}
