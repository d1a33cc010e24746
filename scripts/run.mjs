// Runs a command of package.json from a fresh clone and from Node 20: it installs the dependencies if they are not the
// ones asked for, then starts the command on the Node that they bring.
import { spawn, spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

const manifestIn = (dir) =>
  existsSync(`${dir}/package.json`) ? JSON.parse(readFileSync(`${dir}/package.json`, "utf8")) : {};
const node = `node_modules/node/bin/node${process.platform === "win32" ? ".exe" : ""}`;
const wanted = Object.entries(manifestIn(".").devDependencies);

if (!existsSync(node) || wanted.some(([name, version]) => manifestIn(`node_modules/${name}`).version !== version)) {
  const { status } = spawnSync("npm ci --include=dev --no-audit --no-fund", { shell: true, stdio: "inherit" });
  if (status !== 0) process.exit(status ?? 1);
}

const command = spawn(node, process.argv.slice(2), { stdio: "inherit" });
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => command.kill(signal));
// npm passes a signal only to its shell, which may die without passing it on.
const shell = process.ppid;
setInterval(() => process.ppid !== shell && command.kill(), 500).unref();
command.on("exit", (code) => process.exit(code ?? 1));
