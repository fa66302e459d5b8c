import { type Client, connect } from '../client.js';
import type { Config } from '../config/index.js';
import type { Deliverer } from '../domain/delivery.js';
import { Undeliverable } from '../domain/delivery.js';
import type { LoadDeliverer } from '../surfaces/service.js';

/** By the kind of destination. Import each inside its loader, so that a worker loads only those in use. */
const builtInDeliverers: Record<string, LoadDeliverer> = {
  webhook: async ({ config }) => (await import('../surfaces/webhooks/deliverer.js')).webhookDeliverer(config),
  slack: async (setup) => (await import('../surfaces/chat/service.js')).loadChatDeliverer('slack', setup),
  telegram: async (setup) => (await import('../surfaces/chat/service.js')).loadChatDeliverer('telegram', setup),
};

/** A worker's deliverers. Each is loaded for the first delivery of its kind. */
export class Deliverers {
  private readonly loaders: Map<string, LoadDeliverer>;
  private readonly loaded = new Map<string, Promise<{ deliverer: Deliverer; client: Client }>>();

  constructor(
    loaders: Record<string, LoadDeliverer>,
    private readonly config: () => Config,
    private readonly notify: (notice: string) => void,
  ) {
    this.loaders = new Map(Object.entries({ ...builtInDeliverers, ...loaders }));
  }

  async of(kind: string): Promise<Deliverer> {
    const loading = this.loaded.get(kind) ?? this.load(kind);
    this.loaded.set(kind, loading);
    try {
      return (await loading).deliverer;
    } catch (error) {
      // The next attempt may find the config mended.
      this.loaded.delete(kind);
      throw error;
    }
  }

  async close(): Promise<void> {
    for (const loaded of await Promise.allSettled(this.loaded.values())) {
      if (loaded.status === 'rejected') continue;
      await loaded.value.deliverer.close?.();
      await loaded.value.client.close();
    }
  }

  private async load(kind: string): Promise<{ deliverer: Deliverer; client: Client }> {
    const load = this.loaders.get(kind);
    if (!load) throw new Undeliverable(`this worker has no deliverer for "${kind}"`);
    const client = await connect({ config: this.config().file, onNotice: this.notify });
    try {
      return { deliverer: await load({ config: this.config, client }), client };
    } catch (error) {
      await client.close();
      throw error;
    }
  }
}
