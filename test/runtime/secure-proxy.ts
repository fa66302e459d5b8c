import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createSecureServer, type IncomingHttpHeaders, type ServerHttp2Session } from 'node:http2';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';

/** Writes ca.pem, and server and client certificates that it has signed, each as NAME.pem and NAME.key. */
export function makeCertificates(cwd: string): void {
  const openssl = (line: string) => execFileSync('openssl', line.split(' '), { cwd, stdio: 'pipe' });
  const create = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2';
  openssl(`${create} -subj /CN=ca -keyout ca.key -out ca.pem`);
  for (const name of ['server', 'client']) {
    const extensions = `-addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:${name}.test`;
    openssl(`${create} -subj /CN=${name} -keyout ${name}.key -out ${name}.pem -CA ca.pem -CAkey ca.key ${extensions}`);
  }
}

/** Stands before a local Temporal server as Temporal Cloud would: TLS, and an API key or else a client certificate. */
export async function startSecureProxy(upstreamAddress: string, folder: string, apiKey?: string) {
  const [ca, cert, key] = ['ca.pem', 'server.pem', 'server.key'].map((name) => readFileSync(join(folder, name)));
  const server = createSecureServer({ ca, cert, key, requestCert: apiKey === undefined });
  const upstream = connect(`http://${upstreamAddress}`);
  const sessions = new Set<ServerHttp2Session>();
  server.on('session', (session) => sessions.add(session));
  server.on('stream', (stream, headers) => {
    stream.on('error', () => {});
    if (apiKey !== undefined && headers.authorization !== `Bearer ${apiKey}`) {
      const refusal = { 'content-type': 'application/grpc', 'grpc-status': '16', 'grpc-message': 'wrong API key' };
      return stream.respond(refusal, { endStream: true });
    }
    const call = upstream.request({ ...headers, ':scheme': 'http', authorization: undefined });
    let trailers: IncomingHttpHeaders = {};
    call.on('error', () => stream.destroy());
    call.on('trailers', (received) => (trailers = received));
    call.on('response', (response) => {
      if (stream.destroyed) return;
      if ('grpc-status' in response) return stream.respond(response, { endStream: true });
      stream.respond(response, { waitForTrailers: true });
      stream.on('wantTrailers', () => stream.sendTrailers(trailers));
      call.pipe(stream);
    });
    stream.on('close', () => call.destroy());
    stream.pipe(call);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    address: `127.0.0.1:${(server.address() as AddressInfo).port}`,
    close() {
      for (const session of [...sessions, upstream]) session.destroy();
      server.close();
    },
  };
}
