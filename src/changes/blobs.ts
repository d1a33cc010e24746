import { createHash, hash, randomUUID } from "node:crypto";
import { type BigIntStats, constants, createReadStream } from "node:fs";
import * as fs from "node:fs/promises";
import path from "node:path";
import * as z from "zod";
import { ifMissing } from "../system/files.ts";

export const MAX_KEPT_BYTES = 100 * 1024 * 1024;
const READ_WHOLE_BYTES = 1024 * 1024;
const UNKEPT = "unkept:";

/** A file at one moment, or null where there was none. `id` is the SHA-256 of its bytes, or of a link's target. */
export const versionSchema = z
  .object({ id: z.string().regex(/^([\da-f]{64}$|unkept:)/), mode: z.number(), link: z.boolean() })
  .nullable();
export type Version = z.infer<typeof versionSchema>;

export function sameContent(a: Version, b: Version): boolean {
  return a?.id === b?.id && a?.link === b?.link;
}

export function same(a: Version, b: Version): boolean {
  return sameContent(a, b) && a?.mode === b?.mode;
}

/** Stands for a file of which there is no copy. `mark` tells it from the file's other versions. */
export function unkept(mark: string): Version {
  return { id: UNKEPT + mark, mode: 0, link: false };
}

export function isKept(version: Version): boolean {
  return !version?.id.startsWith(UNKEPT);
}

export function stampOf({ ino, size, mtimeNs, ctimeNs }: BigIntStats): string {
  return `${ino}:${size}:${mtimeNs}:${ctimeNs}`;
}

/** Undefined unless a file or link is at exactly this real path: one reached through a linked folder is another's. */
export async function statFile(file: string): Promise<BigIntStats | undefined> {
  const stats = await fs.lstat(file, { bigint: true }).catch(ifMissing);
  if (!stats?.isFile() && !stats?.isSymbolicLink()) return undefined;
  const folder = path.dirname(file);
  const real = await fs.realpath(folder).catch(ifMissing);
  return real !== undefined && path.relative(folder, real) === "" ? stats : undefined;
}

/** Raw bytes by their hash, in a folder of ours that git knows nothing of. */
export class Blobs {
  readonly #folder: string;

  constructor(folder: string) {
    this.#folder = folder;
  }

  async read(version: Version): Promise<Buffer> {
    return version ? fs.readFile(path.join(this.#folder, version.id)) : Buffer.alloc(0);
  }

  async size(version: Version): Promise<number> {
    return version ? (await fs.stat(path.join(this.#folder, version.id))).size : 0;
  }

  async put(bytes: Uint8Array, mode: number, link = false): Promise<Version> {
    const id = await this.#store(async (temporary) => {
      await fs.writeFile(temporary, bytes, { mode: 0o600 });
      return bytes.length > READ_WHOLE_BYTES ? hashFile(temporary) : hash("sha256", bytes);
    });
    return { id, mode: link ? 0 : mode, link };
  }

  /** Keeps what is at `file` now. */
  async capture(file: string, known?: BigIntStats): Promise<Version> {
    const stats = known ?? (await statFile(file));
    if (!stats) return null;
    if (stats.size > MAX_KEPT_BYTES) return unkept(stampOf(stats));
    const mode = Number(stats.mode) & 0o777;
    try {
      if (stats.isSymbolicLink()) return await this.put(await fs.readlink(file, "buffer"), 0, true);
      if (stats.size <= READ_WHOLE_BYTES) return await this.put(await fs.readFile(file), mode);
      const id = await this.#store(async (temporary) => {
        await fs.copyFile(file, temporary, constants.COPYFILE_FICLONE);
        return hashFile(temporary);
      });
      return { id, mode, link: false };
    } catch (error) {
      // A fault of the file is a fact to record. A fault of our storage is not.
      if (!(await statFile(file))) return null;
      const handle = await fs.open(file).catch(() => undefined);
      if (!handle) return unkept(stampOf(stats));
      await handle.close();
      throw error;
    }
  }

  async adopt(from: Blobs, version: Version): Promise<void> {
    if (!version || !isKept(version)) return;
    await this.#store(async (temporary) => {
      await fs.copyFile(path.join(from.#folder, version.id), temporary, constants.COPYFILE_FICLONE);
      return version.id;
    });
  }

  /** A blob gets its name only once it is whole. */
  async #store(write: (temporary: string) => Promise<string>): Promise<string> {
    const temporary = path.join(this.#folder, `${randomUUID()}.tmp`);
    await fs.mkdir(this.#folder, { recursive: true, mode: 0o700 });
    try {
      const id = await write(temporary);
      const blob = path.join(this.#folder, id);
      // Windows refuses to replace a file that is being read; the one that is there is as good.
      await fs.rename(temporary, blob).catch(() => fs.access(blob).then(() => fs.rm(temporary)));
      return id;
    } catch (error) {
      await fs.rm(temporary, { force: true });
      throw error;
    }
  }
}

async function hashFile(file: string): Promise<string> {
  const hasher = createHash("sha256");
  for await (const chunk of createReadStream(file, { highWaterMark: READ_WHOLE_BYTES })) hasher.update(chunk as Buffer);
  return hasher.digest("hex");
}
