import { type SpawnOptionsWithoutStdio, spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import type { AddressInfo, Server, Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import getPort from 'get-port';

/** Listens on a free loopback port. `stop` also cuts the connections that are open. */
export async function listen(server: Server) {
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => {
    sockets.add(socket);
    socket.on('close', () => sockets.delete(socket));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    port: (server.address() as AddressInfo).port,
    async stop() {
      const closed = new Promise((resolve) => server.close(resolve));
      for (const socket of sockets) socket.destroy();
      await closed;
    },
  };
}

/** From below the range that the system hands out, where any outgoing connection could take one before its server does. */
export function freePorts(count: number) {
  const candidates = () => Array.from({ length: 20 }, () => randomInt(12_000, 32_000));
  return Promise.all(Array.from({ length: count }, () => getPort({ host: '127.0.0.1', port: candidates() })));
}

// The shell stops the server and removes its folder when its input closes, so also when the test process is killed.
// A line of input names a signal for the server, and keeps the folder.
const supervisor = `
  trap '' INT HUP PIPE
  exec 3<&0
  folder=$1
  last=$2
  shift 2
  "$@" &
  server=$!
  { read -r signal <&3 && : >"$folder/keep"; kill -"\${signal:-$last}" $server; } >/dev/null 2>&1 &
  wait $server
  rm "$folder/keep" 2>/dev/null || rm -rf "$folder"`;

/** Starts a server that cannot outlive this process. `stop` sends it `lastSignal` and removes its folder. */
export function supervise(command: string[], folder: string, lastSignal: string, options?: SpawnOptionsWithoutStdio) {
  const shell = spawn('sh', ['-c', supervisor, 'sh', folder, lastSignal, ...command], {
    env: { PATH: process.env.PATH },
    ...options,
    detached: true,
  });
  const exited = once(shell, 'exit');
  let log = '';
  for (const output of [shell.stdout, shell.stderr]) {
    output.on('data', (chunk) => {
      log = `${log.slice(-2000)}${chunk}`;
    });
  }
  return {
    log: () => log,
    /** `isReady` may throw while the server starts. */
    async until(isReady: () => Promise<boolean>) {
      while (!(await isReady().catch(() => false))) {
        if (shell.exitCode !== null) throw new Error(`${command[0]} did not start:\n${log}`);
        await sleep(20);
      }
    },
    /** Ends the server with this signal, and keeps its folder for the next one. */
    async halt(signal: string) {
      shell.stdin.end(`${signal}\n`);
      await exited;
    },
    async stop() {
      shell.stdin.destroy();
      await exited;
      // It may have been halted before.
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** Runs a server until the returned function is called. */
export async function runServer(command: string[], folder: string, isReady: () => Promise<boolean>) {
  const server = supervise(command, folder, 'TERM');
  await server.until(isReady);
  return server.stop;
}
