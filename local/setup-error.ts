/** An error in the local environment, such as a missing tool or a port in use. The message says how to fix it. */
export class SetupError extends Error {}
