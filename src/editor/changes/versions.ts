import * as vscode from "vscode";
import { type Blobs, type Version, versionSchema } from "../../changes/blobs.ts";
import { blobsOf } from "../../changes/journal.ts";

const SCHEME = "subagent-version";

/** A kept version, under its file's path so that the editor knows the language. No file shows as an empty one. */
export function versionUri(dispatchId: string, file: string, version: Version): vscode.Uri {
  return vscode.Uri.file(file).with({ scheme: SCHEME, query: `${dispatchId}/${version?.id ?? ""}` });
}

/** A file system rather than a content provider, so that the editor decodes text itself and can show images. */
export function serveVersions(storage: string): vscode.Disposable {
  async function use<T>(uri: vscode.Uri, work: (blobs: Blobs, version: Version) => Promise<T>): Promise<T> {
    const [, dispatchId, id] = /^([\w-]+)\/(\w*)$/.exec(uri.query) ?? [];
    if (dispatchId === undefined) throw vscode.FileSystemError.FileNotFound(uri);
    try {
      const version = id ? versionSchema.parse({ id, mode: 0, link: false }) : null;
      return await work(blobsOf(storage, dispatchId), version);
    } catch {
      throw vscode.FileSystemError.FileNotFound(uri);
    }
  }
  const refuse = (uri: vscode.Uri): never => {
    throw vscode.FileSystemError.NoPermissions(uri);
  };
  const provider: vscode.FileSystemProvider = {
    onDidChangeFile: () => vscode.Disposable.from(),
    watch: () => vscode.Disposable.from(),
    stat: async (uri) => {
      const size = await use(uri, (blobs, version) => blobs.size(version));
      return { type: vscode.FileType.File, ctime: 0, mtime: 0, size };
    },
    readFile: (uri) => use(uri, (blobs, version) => blobs.read(version)),
    readDirectory: () => [],
    createDirectory: refuse,
    writeFile: refuse,
    delete: refuse,
    rename: refuse,
  };
  return vscode.workspace.registerFileSystemProvider(SCHEME, provider, { isCaseSensitive: true, isReadonly: true });
}
