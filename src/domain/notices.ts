// Messages that Holdpoint stores in Temporal's name. No person wrote them.
export const cancelNotice = 'The workflow was cancelled in Temporal.';
export const terminationNotice = "The plan's workflow was terminated in Temporal.";
