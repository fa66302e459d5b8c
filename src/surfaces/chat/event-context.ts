import type { Client, Destination, Subject, Subscription } from '../../client.js';
import type { ChatUser } from '../../config/chat.js';
import { mayActAs, type Role } from '../../domain/access.js';
import { HoldpointError } from '../../domain/errors.js';
import type { Incoming, Platform, Post } from './platform.js';
import type { ChatStore } from './store.js';

/** How runs and plans come to report to a chat. */
export interface Following {
  /** For a run or plan that is about to start. */
  destinationsFor(subject: Subject, chat: string): Destination[];
  subscriptions(): Promise<Subscription[]>;
}

/** One event from a listed user, with all that handling it takes. */
export interface EventContext<Event extends Incoming = Incoming> {
  event: Event;
  user: ChatUser;
  /** Acts as the user. */
  client: Client;
  platform: Platform;
  chatStore: ChatStore;
  following: Following;
  /** The id of the message or command that the event becomes, so that a repeat acts once. */
  key: string;
  /** With a subject, a reply to this reply is about that. */
  reply(post: Post, subject?: Subject): Promise<void>;
  /** False if this was true a moment ago, so that a burst of messages gets one answer. */
  isFirst(what: string): boolean;
}

/** What is left to do once an event is stored and confirmed. It may be slow, and holds up no later message. */
export interface FollowUp {
  /** Follow-ups in the same queue run in order, one at a time. */
  queue?: string;
  run(): Promise<void>;
}

export function demandRole({ user }: Pick<EventContext, 'user'>, needed: Role): void {
  if (mayActAs(user.role, needed)) return;
  throw new HoldpointError('refused', `That takes the role ${needed}, and ${user.name} has ${user.role}.`);
}
