import { z } from 'zod';
import type { KeyPath } from '../../config/document/problem.js';
import { type Login, parseUrl } from '../../config/endpoint.js';
import type { Section } from '../../config/section.js';
import { readPem } from '../../config/temporal-tls.js';
import { expandableSchema } from '../../config/variables.js';

/** The keys that an SMTP and an IMAP server share. */
export const mailServerSchema = z.strictObject({
  url: expandableSchema,
  user: expandableSchema.optional(),
  password: expandableSchema.optional(),
  tls: z
    .union([z.boolean(), z.strictObject({ ca: expandableSchema.optional(), serverName: expandableSchema.optional() })])
    .optional(),
});

export interface MailServer {
  host: string;
  port: number;
  /** `implicit` is TLS from the first byte. The others say whether to use STARTTLS. */
  security: 'implicit' | 'required' | 'offered' | 'none';
  /** As Node's TLS takes them. */
  tls: { ca?: string; servername?: string };
  login: Login | null;
  identity: string;
  secrets: string[];
}

const ports = { smtp: { plain: 587, tls: 465 }, imap: { plain: 143, tls: 993 } };

export function mailServerOf(
  protocol: 'smtp' | 'imap',
  entry: z.infer<typeof mailServerSchema>,
  section: Section,
  keys: KeyPath,
): MailServer {
  const refuse = (key: string, cause: string): Error => section.refuse([...keys, key], cause);
  const parsed = parseUrl(entry.url, [protocol, `${protocol}s`]);
  if (!parsed || parsed.url.pathname.length > 1 || parsed.url.search !== '') {
    const example = `${protocol}s://user:password@host:${ports[protocol].tls} or ${protocol}://host:${ports[protocol].plain}`;
    throw refuse('url', `give a URL such as ${example}, with no path and any / ? # in the password percent-encoded`);
  }
  const { url } = parsed;
  const isImplicit = url.protocol === `${protocol}s:`;
  if (isImplicit && entry.tls === false) throw refuse('tls', `cannot be false with ${protocol}s://`);
  const user = entry.user ?? parsed.login?.user ?? '';
  const password = entry.password ?? parsed.login?.password ?? '';
  if (!user !== !password) throw refuse(user ? 'password' : 'user', 'is missing; a login needs a user and a password');

  const hostname = url.hostname.toLowerCase();
  const port = Number(url.port) || ports[protocol][isImplicit ? 'tls' : 'plain'];
  const isLoopback = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
  // Unless the file allows it, a password never crosses a network in the clear.
  const wanted = entry.tls === undefined ? (user && !isLoopback ? 'required' : 'offered') : 'required';
  const { ca, serverName } = typeof entry.tls === 'object' ? entry.tls : {};
  const refuseCa = (cause: string): Error => section.refuse([...keys, 'tls', 'ca'], cause);
  return {
    host: hostname.replace(/^\[|\]$/g, ''),
    port,
    security: isImplicit ? 'implicit' : entry.tls === false ? 'none' : wanted,
    tls: {
      ...(ca !== undefined && { ca: readPem(section.absolute(ca), refuseCa).toString() }),
      ...(serverName !== undefined && { servername: serverName }),
    },
    login: user ? { user, password } : null,
    // Without the user, which is the API token at some providers.
    identity: `${protocol}://${hostname}:${port}`,
    secrets: user ? [password, Buffer.from(`\0${user}\0${password}`).toString('base64')] : [],
  };
}
