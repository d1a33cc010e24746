export const MAX_AGENT_FILE_BYTES = 1024 * 1024;
export const MAX_TASK_BYTES = 8 * 1024 * 1024;
export const MAX_TASKS = 64;
/** Of one reply that is handed to a calling model. */
export const MAX_REPLY_CHARS = 30_000;
