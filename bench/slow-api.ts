import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Target } from './measure.js';

const answersInMs = 50;

interface Contact {
  id: number;
  owner: string;
}

/** Contacts over HTTP, where every request takes 50 ms. PATCH and POST both give a contact its new owner. */
export class SlowApi implements Target {
  private readonly server: Server;
  private contacts: Contact[] = [];
  private writes = 0;

  constructor() {
    this.server = createServer(async (request, response) => {
      const [answer] = await Promise.all([this.answer(request), sleep(answersInMs)]);
      response.setHeader('content-type', 'application/json').end(JSON.stringify(answer));
    });
  }

  async listen(): Promise<string> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  reset(count: number): void {
    this.contacts = Array.from({ length: count }, (_, index) => ({ id: index + 1, owner: 'ana' }));
    this.writes = 0;
  }

  verify(count: number): void {
    const right = this.contacts.filter(({ owner }) => owner === 'ben').length;
    if (right !== count || this.writes !== count)
      throw new Error(`${this.writes} writes changed ${right} of ${count} contacts.`);
  }

  close(): void {
    this.server.close().closeAllConnections();
  }

  private async answer(request: IncomingMessage): Promise<unknown> {
    const contact = this.contacts[Number(request.url?.split('/')[2]) - 1];
    if (!contact || request.method === 'GET') return contact ?? this.contacts;
    contact.owner = ((await json(request)) as Contact).owner;
    this.writes++;
    return contact;
  }
}
