import { type Client, type ConnectOptions, connect as connectHere } from '../client.js';

export interface ServerOptions {
  /** The address of a Holdpoint server. The client then needs no config, and the token says who acts. */
  server?: string;
  /** Default: `HOLDPOINT_TOKEN`. */
  token?: string;
}

/** A client for the project in this folder, or for a server. */
export async function connect(options: ConnectOptions & ServerOptions = {}): Promise<Client> {
  const { server, token = process.env.HOLDPOINT_TOKEN, onNotice = (notice) => console.error(notice) } = options;
  if (server === undefined) return connectHere(options);
  return (await import('../surfaces/remote/client.js')).remoteClient(server, token, onNotice);
}
