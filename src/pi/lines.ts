const LF = 0x0a;
const MAX_RECORD_BYTES = 128 * 1024 * 1024;
/** These repeat a text, a message or the whole conversation that other records carry. */
const REPEATS =
  /^\{"type":"(agent_end|turn_end|message_start|queue_update|tool_execution_start|message_update","usage":[^[]*?,"assistantMessageEvent":\{"type":"(text|thinking|toolcall)_end)"/;
const HEAD_BYTES = 512;

/**
 * Returns a reader of pi's stdout. It splits on LF alone, since U+2028 may stand inside a record, and neither keeps nor
 * decodes the records that we do not read. It throws past the size limit.
 */
export function createRecordReader(onRecord: (line: string) => void): (chunk: Buffer) => void {
  let parts: Buffer[] = [];
  let size = 0;
  let skipping = false;

  function add(part: Buffer): void {
    if (skipping) return;
    const headWasShort = size < HEAD_BYTES;
    parts.push(part);
    size += part.length;
    if (headWasShort) skipping = REPEATS.test(Buffer.concat(parts, Math.min(size, HEAD_BYTES)).toString("latin1"));
    if (size <= MAX_RECORD_BYTES) return;
    parts = [];
    throw new Error(`pi sent one message of over ${MAX_RECORD_BYTES / 2 ** 20} MB.`);
  }

  return (chunk) => {
    let start = 0;
    for (let end = chunk.indexOf(LF); end !== -1; start = end + 1, end = chunk.indexOf(LF, start)) {
      add(chunk.subarray(start, end));
      const line = skipping ? undefined : Buffer.concat(parts, size).toString();
      [parts, size, skipping] = [[], 0, false];
      if (line) onRecord(line);
    }
    add(chunk.subarray(start));
  };
}
