import { domainToASCII } from 'node:url';
import { z } from 'zod';
import { mailboxText, parseMailbox } from '../../domain/effect/mailbox.js';
import { badInput } from '../../domain/errors.js';
import { describe, shorten } from '../../templates/operand.js';
import type { TemplateShape } from '../../templates/template.js';
import { type TextField, textField } from '../effect/content.js';
import { providerAction } from '../effect/index.js';

const name = z.string().min(1);

const sendSchema = z
  .strictObject({
    via: name,
    to: name,
    subject: name,
    text: name.optional(),
    html: name.optional(),
    replyTo: name.optional(),
  })
  .refine((send) => send.text !== undefined || send.html !== undefined, 'give `text`, `html` or both');

type Send = z.infer<typeof sendSchema>;

declare module '../../domain/run/job.js' {
  interface ActionSpecs {
    send: Send;
  }
}

/** Sends one mail for each item. */
export const send = providerAction({
  name: 'send',
  schema: sendSchema,
  needs: 'send',
  content: mailFields,
  shownFields: (spec) =>
    (['to', 'subject', 'text', 'html', 'replyTo'] as const).filter((field) => spec[field] !== undefined),
});

const entities: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' };

export function mailFields(
  { to, subject, text, html, replyTo }: Send,
  shape: TemplateShape,
): Record<string, TextField> {
  return {
    to: textField('send.to', to, shape, { finish: oneMailbox }),
    subject: textField('send.subject', subject.trim(), shape, { finish: oneLine }),
    ...(text !== undefined && { text: textField('send.text', text, shape, { finish: notBlank }) }),
    ...(html !== undefined && { html: htmlField(html, shape) }),
    ...(replyTo !== undefined && { replyTo: textField('send.replyTo', replyTo, shape, { finish: oneMailbox }) }),
  };
}

function oneMailbox(text: string): string {
  const mailbox = parseMailbox(text);
  const [local, domain = ''] = mailbox?.address.split('@') ?? [];
  const address = `${local}@${domainToASCII(domain)}`;
  if (mailbox && parseMailbox(address)) return mailboxText({ name: mailbox.name, address });
  const advice = text.split('@').length > 2 ? 'a mail has one recipient' : 'give one such as name@example.com';
  throw badInput(`${describe(text)} is not a valid mail address; ${advice}`);
}

function oneLine(text: string): string {
  if (/[\n\v\f\r\u0085\u2028\u2029]/.test(text)) {
    throw badInput(`${describe(text)} holds a line break; \`| squish\` removes it`);
  }
  if (/(?!\t)\p{Cc}/u.test(text)) throw badInput(`${describe(text)} holds a control character`);
  return notBlank(text).trim();
}

function notBlank(text: string): string {
  if (text.trim() === '') throw badInput('is empty for this item');
  return text;
}

function htmlField(source: string, shape: TemplateShape): TextField {
  const escapeHtml = (text: string): string => text.replace(/[&<>"']/g, (sign) => entities[sign] ?? sign);
  const field = textField('send.html', source, shape, { escape: escapeHtml, finish: notBlank });
  refuseBarePlaceholders(source);
  return field;
}

/** Inside a tag and outside quotes, a mere space in the data would start an attribute. */
function refuseBarePlaceholders(source: string): void {
  const marked = source.replace(/\{\{.*?\}\}|\{%-?\s*(?:echo|cycle)\b.*?%\}/gs, '{{}}').replace(/\{%.*?%\}/gs, '');
  for (const [tag] of marked.matchAll(/<(?:[a-z]|\{\{\}\})(?:"[^"]*"|'[^']*'|[^'"<>])*>/gi)) {
    if (!tag.replace(/"[^"]*"|'[^']*'/g, '').includes('{{}}')) continue;
    throw badInput(
      `send.html: ${shorten(tag.replaceAll('{{}}', '{{ … }}'))}: inside a tag, put a placeholder in quotes`,
    );
  }
}
