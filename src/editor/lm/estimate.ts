/** The stable API reports no usage, and asking a provider to count costs a round trip for each message. */
export function estimateTokens(content: unknown): number {
  const text = typeof content === "string" ? content : JSON.stringify(content, withoutImageData);
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

const BYTES_PER_TOKEN = 4;
/** Providers charge about this for an image, whatever the size of its file. */
const IMAGE_TOKENS = 1200;

function withoutImageData(_key: string, value: unknown): unknown {
  const isImage = typeof value === "object" && value !== null && "type" in value && value.type === "image";
  return isImage ? " ".repeat(IMAGE_TOKENS * BYTES_PER_TOKEN) : value;
}
