import { join } from "node:path";
import { execa } from "execa";
import { condaInstall } from "../conda.ts";

export const EDITOR_VERSION = process.env["SUBAGENT_TEST_EDITOR"] ?? "4.114.0";

/** Where an editor keeps its settings and state, and its extensions. */
export interface Profile {
  userData: string;
  extensions: string;
}

export const profileIn = (dir: string): Profile => ({
  userData: join(dir, "data"),
  extensions: join(dir, "extensions"),
});

export const profileArgs = ({ userData, extensions }: Profile) => [
  "--user-data-dir",
  userData,
  "--extensions-dir",
  extensions,
];

export const installCodeServer = (version = EDITOR_VERSION) =>
  condaInstall(`code-server-${version}`, [`code-server=${version}`]);

/** The program and its first arguments. The `bin/code-server` wrapper would split arguments on spaces. */
export async function codeServerCommand(profile: Profile, version?: string): Promise<[string, string[]]> {
  const prefix = await installCodeServer(version);
  const entry = join(prefix, "share/code-server/out/node/entry.js");
  return [
    join(prefix, "bin/node"),
    [entry, "--config", join(profile.userData, "config.yaml"), ...profileArgs(profile)],
  ];
}

export interface CodeServer {
  /** `127.0.0.1:PORT` */
  authority: string;
  pid: number;
  exited: Promise<unknown>;
  stop(): Promise<void>;
}

/** Serves the editor on a free loopback port. `env` is its whole environment. */
export async function serve(
  profile: Profile,
  env: NodeJS.ProcessEnv,
  args: string[],
  version?: string,
): Promise<CodeServer> {
  const [program, first] = await codeServerCommand(profile, version);
  const quiet = ["--disable-telemetry", "--disable-update-check", "--disable-proxy", "--ignore-last-opened"];
  const socket = ["--session-socket", join(profile.userData, "ipc.sock")];
  const server = execa(program, [...first, "--bind-addr", "127.0.0.1:0", ...quiet, ...socket, ...args], {
    // VSCODE_CLI keeps the editor from replacing PATH with a login shell's.
    env: { ...env, EXTENSIONS_GALLERY: "{}", VSCODE_CLI: "1", VSCODE_IPC_HOOK_CLI: undefined },
    extendEnv: false,
    stdin: "ignore",
    buffer: false,
    reject: false,
  });
  // Awaiting `server` itself would also wait for every descendant that holds its pipes.
  const exited = new Promise((resolve) => server.once("exit", resolve).once("error", resolve));
  const authority = await new Promise<string>((resolve, reject) => {
    let output = "";
    const read = (data: Buffer) => {
      output = output.slice(-10_000) + data.toString();
      const address = /listening on http:\/\/(127\.0\.0\.1:\d+)\//.exec(output)?.[1];
      if (address) resolve(address);
    };
    server.stdout.on("data", read);
    server.stderr.on("data", read);
    void exited.then(() => reject(new Error(`code-server did not start:\n${output}`)));
  });
  return {
    authority,
    pid: server.pid!,
    exited,
    async stop() {
      server.kill();
      await exited;
    },
  };
}
