import { homedir } from "node:os";
import { isAbsolute, join, relative, sep } from "node:path";

export function expandHome(path: string): string {
  return path.replace(/^~(?=$|[/\\])/, homedir);
}

/** A folder contains itself. */
export function contains(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** `contains` for hot loops. It parses neither path, so both must be normalised and spelt alike. */
export function isWithin(folder: string, path: string): boolean {
  return (
    path.startsWith(folder) && (path.length === folder.length || path[folder.length] === sep || folder.endsWith(sep))
  );
}

/** The place of `file` under `to`, if it is under `from`. */
export function moved(file: string, from: string, to: string): string {
  return from !== to && contains(from, file) ? join(to, relative(from, file)) : file;
}

/** As git and the API spell a path. */
export function withSlashes(path: string): string {
  return sep === "/" ? path : path.replaceAll(sep, "/");
}

export function relativeName(folder: string, file: string): string {
  return withSlashes(relative(folder, file));
}

/** The path as an agent in `folder` would give it: absolute if it leads outside. */
export function relativeTo(folder: string, file: string): string {
  return contains(folder, file) ? relativeName(folder, file) : withSlashes(file);
}
