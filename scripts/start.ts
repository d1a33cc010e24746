// npm start [-- --browser] [--scripted]. Builds the extension and opens it in an editor on the sample project.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { parseArgs } from "node:util";
import { execa } from "execa";
import which from "which";
import { build } from "../esbuild.mjs";
import { tempDir, writeFiles } from "../test/support/files.ts";
import { PRICES, scriptedProvider } from "../test/support/pi-home.ts";
import { startScriptedModel } from "../test/support/scripted-model.ts";
import { hasMicromamba, installSearchTools } from "./conda.ts";
import { hasLogin, userEnvironment } from "./demo/login.ts";
import { createSample } from "./demo/sample.ts";
import { demoScript } from "./demo/script.ts";
import { profileArgs, profileIn, serve } from "./editor/code-server.ts";
import { downloadDesktop, installVsix } from "./editor/install.ts";
import { packageExtension } from "./package.ts";
import { ROOT } from "./paths.ts";

const BROWSER_SETTINGS = {
  "workbench.startupEditor": "readme",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "remote.autoForwardPorts": false,
};

const { values: flags } = parseArgs({ options: { browser: { type: "boolean" }, scripted: { type: "boolean" } } });
const env = userEnvironment();

await build();
const scripted = flags.scripted || !(await hasLogin(env));
if (scripted) await useScriptedModel();
else console.log("Agents will use your pi login.");

const sample = createSample().dir;
console.log(`The sample project is in ${sample}`);

const code = flags.browser ? null : which.sync("code", { nothrow: true });
if (code) await openDesktop(code, []);
else if (hasMicromamba()) await openCodeServer();
else await openDesktop(await downloadDesktop(), profileArgs(profileIn(tempDir())));

/** Points pi at an agent directory of its own, so that the user's is left as it is. */
async function useScriptedModel(): Promise<void> {
  const { url } = await startScriptedModel(demoScript(25));
  const models = [{ id: "scripted-demo", name: "Scripted demo (not a real model)", cost: PRICES.main }];
  env["PI_CODING_AGENT_DIR"] = tempDir({
    "models.json": { providers: { scripted: { ...scriptedProvider(url), models } } },
    "settings.json": { defaultProvider: "scripted", defaultModel: "scripted-demo" },
  });
  const reason = flags.scripted ? "As asked," : "pi has no login, so";
  console.log(
    `${reason} agents will use scripted/scripted-demo: fixed replies about the sample project, at made-up prices.`,
  );
}

async function openDesktop(program: string, args: string[]): Promise<void> {
  console.log(scripted ? "Opening VS Code. The scripted model runs here until you press Ctrl+C." : "Opening VS Code.");
  await execa(program, [...args, "--new-window", `--extensionDevelopmentPath=${ROOT}`, sample], {
    env,
    extendEnv: false,
  });
}

async function openCodeServer(): Promise<void> {
  const interrupted = Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
  const profile = profileIn(tempDir());
  writeFiles(profile.userData, { "User/settings.json": BROWSER_SETTINGS });
  await installSearchTools();
  await installVsix(await packageExtension(tempDir()), profile);
  const password = randomBytes(12).toString("hex");
  const server = await serve(profile, { ...env, PASSWORD: password, HASHED_PASSWORD: undefined }, [
    "--auth",
    "password",
  ]);
  console.log(`\nOpen      http://${server.authority}/?folder=${encodeURI(sample)}\nPassword  ${password}\n`);
  console.log("Trust the folder when the editor asks. Press Ctrl+C here to stop.");
  await Promise.race([interrupted, server.exited]);
  await server.stop();
  process.exit();
}
