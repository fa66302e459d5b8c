import { defaultPayloadConverter, type Payload, type PayloadCodec } from '@temporalio/common';

/**
 * Turns a payload that cannot be read into `undefined`, which a handler then refuses as it does any malformed input.
 * The SDK reads a signal before its handler runs, and a failure there would fail every later task of the workflow.
 */
export const tolerantCodec: PayloadCodec = {
  encode: async (payloads) => payloads,
  decode: async (payloads) => payloads.map(readable),
};

function readable(payload: Payload): Payload {
  try {
    defaultPayloadConverter.fromPayload(payload);
    return payload;
  } catch {
    return defaultPayloadConverter.toPayload(undefined);
  }
}
