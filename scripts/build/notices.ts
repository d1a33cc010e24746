import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

const readManifest = (dir: string) => JSON.parse(readFileSync(join(dir, "package.json"), "utf8"));

/** The licence texts of the packages in these folders, as one document. */
export function notices(packageDirs: Iterable<string>): string {
  const sections = [...packageDirs].map((dir) => {
    const { name, version, license, author, repository } = readManifest(dir);
    const texts = filesIn(dir, /^(licen[cs]e|copying|notice|third_party_notices)/i).map((file) =>
      readFileSync(file, "utf8").trim(),
    );
    const owner = author?.name ?? author ?? `the authors of ${name}`;
    if (license === "MIT" && filesIn(dir, /^licen[cs]e/i).length === 0) texts.unshift(mitLicence(owner));
    return [`${name} ${version} (${license})`, repository?.url ?? repository ?? "", "", ...texts].join("\n");
  });
  return `${[...new Set(sections)].toSorted().join(`\n\n${"-".repeat(80)}\n\n`)}\n`;
}

/** The folder of a package and of every installed package that it depends on. */
export function withDependencies(dir: string, found = new Set<string>()): Set<string> {
  if (found.has(dir)) return found;
  found.add(dir);
  for (const name of Object.keys(readManifest(dir).dependencies ?? {})) withDependencies(findPackage(name, dir), found);
  return found;
}

export function findPackage(name: string, from: string): string {
  const dir = join(from, "node_modules", name);
  if (existsSync(dir)) return dir;
  if (dirname(from) === from) throw new Error(`${name} is not installed. Run npm ci.`);
  return findPackage(name, dirname(from));
}

function filesIn(dir: string, name: RegExp): string[] {
  return readdirSync(dir, { withFileTypes: true })
    .filter((entry) => name.test(entry.name))
    .flatMap((entry) => (entry.isDirectory() ? filesIn(join(dir, entry.name), /./) : [join(dir, entry.name)]));
}

/** For packages, pi among them, that declare the MIT licence and ship no text of it. */
function mitLicence(owner: string): string {
  const ours = readFileSync(new URL("../../LICENSE", import.meta.url), "utf8");
  return `MIT License\n\nCopyright (c) ${owner}\n\n${ours.slice(ours.indexOf("Permission is hereby granted")).trim()}`;
}
