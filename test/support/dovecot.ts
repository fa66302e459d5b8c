import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, chownSync, mkdirSync, mkdtempSync, renameSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findProgram } from './programs.js';
import { freePorts, runServer } from './server-process.js';

const program = findProgram('dovecot');
export const hasDovecot = program !== undefined;

export type Dovecot = Awaited<ReturnType<typeof startDovecot>>;

/** A real Dovecot with one account, whose Sent mailbox is filled by `file`. */
export async function startDovecot() {
  if (program === undefined) throw new Error('Dovecot is not installed.');
  const folder = mkdtempSync(join(tmpdir(), 'holdpoint-dovecot-'));
  chmodSync(folder, 0o755);
  const [port = 0] = await freePorts(1);
  const password = 'imap-secret-7';
  // Dovecot reads no mail as root.
  const isRoot = process.getuid?.() === 0;
  const id = (flag: string) => execFileSync('id', [flag, ...(isRoot ? ['nobody'] : [])], { encoding: 'utf8' }).trim();
  const [uid, gid, user, group] = [Number(id('-u')), Number(id('-g')), id('-un'), id('-gn')];
  const sent = join(folder, 'mail', '.Sent');
  for (const path of [join(folder, 'mail'), sent, ...['cur', 'new', 'tmp'].map((part) => join(sent, part))]) {
    mkdirSync(path);
    chownSync(path, uid, gid);
  }
  const settings = `
    base_dir = ${folder}/run
    state_dir = ${folder}/state
    log_path = /dev/stderr
    protocols = imap
    listen = 127.0.0.1
    ssl = no
    disable_plaintext_auth = no
    auth_failure_delay = 0
    first_valid_uid = 1
    default_login_user = ${user}
    default_internal_user = ${user}
    default_internal_group = ${group}
    mail_location = maildir:${folder}/mail
    passdb {
      driver = static
      args = password=${password}
    }
    userdb {
      driver = static
      args = uid=${uid} gid=${gid} home=${folder}/mail
    }
    namespace inbox {
      inbox = yes
      mailbox Sent {
        special_use = \\Sent
      }
    }
    service anvil {
      chroot =
      unix_listener anvil-auth-penalty {
        mode = 0
      }
    }
    service imap-login {
      chroot =
      inet_listener imap {
        port = ${port}
      }
    }
  `;
  writeFileSync(join(folder, 'dovecot.conf'), settings);
  const stop = await runServer([program, '-F', '-c', join(folder, 'dovecot.conf')], folder, () => greets(port));
  let filed = 0;
  return {
    stop,
    /** The value of `receipts` in an SMTP connection. */
    receipts: { type: 'imap', url: `imap://127.0.0.1:${port}`, user: 'shop', password },
    file(message: string) {
      const name = `${++filed}.test`;
      writeFileSync(join(sent, 'tmp', name), message);
      chownSync(join(sent, 'tmp', name), uid, gid);
      renameSync(join(sent, 'tmp', name), join(sent, 'new', name));
    },
  };
}

async function greets(port: number) {
  const socket = connect(port, '127.0.0.1');
  const [greeting] = await once(socket, 'data', { signal: AbortSignal.timeout(5000) }).finally(() => socket.destroy());
  return String(greeting).startsWith('* OK');
}
