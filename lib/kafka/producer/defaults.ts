/** Long enough for Kafka to elect new leaders after a broker fails. */
export const SEND_TIMEOUT_MS = 10_000;
