const tlsModes = ['DISABLED', 'PREFERRED', 'REQUIRED', 'VERIFY_CA', 'VERIFY_IDENTITY'] as const;
const options = ['socket', 'ssl-mode', 'ssl-ca', 'ssl-cert', 'ssl-key'];
const advice =
  'give a URL such as mysql://user:password@host:3306/database, with any / ? # % in the password percent-encoded';

export interface Address {
  host: string;
  port: number;
  socketPath?: string;
  user: string;
  password: string;
  database: string;
  /** `ca`, `cert` and `key` are files. */
  tls: { mode: (typeof tlsModes)[number]; ca?: string; cert?: string; key?: string };
}

/**
 * The address, or advice that quotes nothing of the URL. The options have the mysql client's names. The library's own are
 * not passed on, as they could change how values are read and rows are counted.
 */
export function readUrl(text: string, absolute: (file: string) => string): Address | string {
  // A password with a bare / ? or # would spill into the parts that messages show.
  if (!/^(mysql|mariadb):\/\/[^/?#]+\/[^/@?#]+(\?[^#@]*)?$/i.test(text)) return advice;
  try {
    const { hostname, port, username, password, pathname, searchParams } = new URL(text);
    if ([...searchParams.keys()].some((key) => !options.includes(key))) {
      return `the URL takes only the options ${options.join(', ')}`;
    }
    const [socketPath, , ca, cert, key] = options.map((option) => {
      const file = searchParams.get(option);
      return file ? absolute(file) : undefined;
    });
    const usual = socketPath ? 'DISABLED' : 'PREFERRED';
    const named = searchParams.get('ssl-mode') ?? (ca || cert ? 'VERIFY_IDENTITY' : usual);
    const mode = tlsModes.find((one) => one === named.toUpperCase());
    if (!mode) return `give one of ${tlsModes.join(', ')} as ssl-mode`;
    return {
      host: hostname.replace(/^\[|\]$/g, '').toLowerCase(),
      port: Number(port || 3306),
      socketPath,
      user: decodeURIComponent(username),
      password: decodeURIComponent(password),
      database: decodeURIComponent(pathname.slice(1)),
      tls: { mode, ca, cert, key },
    };
  } catch {
    return advice;
  }
}

export function identityOf({ host, port, socketPath, database }: Address): string {
  return `${socketPath ?? `${host.includes(':') ? `[${host}]` : host}:${port}`}/${database}`;
}
