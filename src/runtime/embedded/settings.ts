export const searchAttributes: Readonly<Record<string, string>> = { HoldpointState: 'Keyword', HoldpointTitle: 'Text' };

const dynamicConfig: Readonly<Record<string, boolean | number | string>> = {
  // Hands an activity straight to the worker that scheduled it.
  'system.enableActivityEagerExecution': true,
  // The default of 20 polls a second caps one workflow at ten activities a second.
  'history.transferProcessorMaxPollRPS': 1000,
  // By default no timer fires in under a second, which would stretch every short wait and back-off.
  'history.timerProcessorMaxTimeShift': '20ms',
  'history.timerProcessorMaxPollRPS': 1000,
  // A local tool should not call home.
  'frontend.enableServerVersionCheck': false,
};

function flags(name: string, values: Readonly<Record<string, unknown>>, format: (value: unknown) => string): string[] {
  return Object.entries(values).flatMap(([key, value]) => [name, `${key}=${format(value)}`]);
}

/** The arguments to `temporal server start-dev` that the embedded server and the tests' server share. */
export const serverSettings: readonly string[] = [
  ...flags('--search-attribute', searchAttributes, String),
  ...flags('--dynamic-config-value', dynamicConfig, JSON.stringify),
];
