# Tuned like the embedded server (see src/runtime/embedded/settings.ts), but timers keep their allowance for clock skew.
system.enableActivityEagerExecution:
  - value: true
history.transferProcessorMaxPollRPS:
  - value: 1000
history.timerProcessorMaxPollRPS:
  - value: 1000
frontend.enableServerVersionCheck:
  - value: false
# Lets a worker use its search attributes as soon as it has registered them.
system.forceSearchAttributesCacheRefreshOnRead:
  - value: true
