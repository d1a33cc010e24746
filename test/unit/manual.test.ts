import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { ROOT } from "../../scripts/paths.ts";

const names = readdirSync(join(ROOT, "docs")).filter((name) => name.endsWith(".md"));
const pages = ["README.md", ...names.map((name) => `docs/${name}`)].map((path) => ({
  path,
  text: readFileSync(join(ROOT, path), "utf8"),
}));
const manual = pages.map(({ text }) => text.replace(/\s+/g, " ")).join("\n");
const { commands, configuration, chatParticipants, languageModelTools } = manifest.contributes;
const settings = Object.keys(configuration.properties);

test("the manual names every command, chat command, tool and setting", () => {
  const wanted = [
    ...commands.map(({ title }) => title),
    ...chatParticipants.flatMap((participant) => participant.commands.map(({ name }) => `/${name}`)),
    ...languageModelTools.map(({ name }) => name),
    ...settings,
  ];
  expect(wanted.filter((name) => !manual.includes(name))).toEqual([]);
});

test("the manual names no setting or command that does not exist", () => {
  const known = [...settings, ...commands.map(({ command }) => command)];
  const named = [...manual.matchAll(/`(subagent\.\w+)`/g)].map(([, name]) => name!);
  expect(named.filter((name) => !known.includes(name))).toEqual([]);
});

test("every link between pages leads somewhere, and the README leads to every page", () => {
  const broken = pages.flatMap(({ path, text }) => {
    const prose = text.replace(/```.*?```|`[^`\n]*`/gs, "");
    const targets = [...prose.matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target]) => target!);
    return targets
      .filter((target) => !existsSync(join(ROOT, dirname(path), target)))
      .map((target) => `${path}: ${target}`);
  });
  expect(broken).toEqual([]);
  expect(names.filter((name) => !pages[0]!.text.includes(`(docs/${name})`))).toEqual([]);
});
