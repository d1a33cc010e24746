import { existsSync } from "node:fs";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { chatOf } from "../support/editor-chat.ts";
import { type Editor, openEditor } from "../support/editor.ts";
import { createPiHome } from "../support/pi-home.ts";
import { createRepo } from "../support/repo.ts";
import { callTool, inTurns, type ScriptedModel, startScriptedModel } from "../support/scripted-model.ts";

const never = new Promise(() => {});
const FILES = {
  "src/auth.ts": "export function login(user) {\n  const token = sign(user);\n  return token;\n}\n",
  "src/a/index.ts": "export const a = 1;\n",
  "src/b/index.ts": "export const b = 2;\n",
};

let editor: Editor;
let chat: ReturnType<typeof chatOf>;

describe("with only a pi login", () => {
  const repo = createRepo(FILES);
  let model: ScriptedModel;

  beforeAll(async () => {
    model = await startScriptedModel();
    const home = createPiHome(model, { files: { "prompts/hunt.md": "---\ndescription: d\n---\nHave scout hunt $@" } });
    editor = await openEditor({ folder: repo.dir, home, restricted: true });
    chat = chatOf(editor);
    await chat.open("main (pi's default)");
  });
  afterEach(() => model.reset(() => "Done."));
  afterAll(() => Promise.all([editor?.close(), model.close()]));

  test("in Restricted Mode, agents are listed and none runs, until the user trusts the folder", async () => {
    expect(await chat.ask("/list")).toMatch(/scout \(built-in · reads only\).*implement/s);
    expect(await chat.ask("Use scout to look around")).toContain("Restricted Mode");
    expect(await chat.ask("/run scout look around")).toContain("Restricted Mode");
    expect(model.requests).toEqual([]);

    await chat.button("Manage Workspace Trust").click();
    await editor.page
      .locator(".workspace-trust-editor")
      .getByRole("button", { name: /^Trust/ })
      .first()
      .click();
    await expect.poll(() => editor.evaluate(({ vscode }) => vscode.workspace.isTrusted)).toBe(true);
    await editor.execute("workbench.action.closeAllEditors");
  });

  test("a command streams its reply, whose anchor opens the lines", async () => {
    const gate = Promise.withResolvers<void>();
    const rest =
      "It signs in `src/auth.ts:2-3`, as index.ts:1 does.\n\n![x](file:///x.png) [run](command:workbench.action.quit)";
    model.script = () => ({ chunks: ["Found the login. ", gate.promise, rest] });
    await chat.send("/run scout find the login");
    await expect.poll(() => chat.last.innerText()).toContain("Found the login.");
    gate.resolve();
    const text = await chat.finished();
    expect(model.requests.map(({ firstUser }) => firstUser)).toEqual(["find the login"]);
    expect(text).toMatch(/scout: Done.*1 turn · 100 in, 20 out, 0 cached · \$0\.0006/s);
    expect(text).toContain("[run](command:workbench.action.quit)");
    expect(await chat.last.locator(".value img, .value a[data-href^=command]").count()).toBe(0);
    await chat.followUps.getByText("Make a plan from this").waitFor();
    await editor.screenshot("chat-command");

    await chat.anchors.click();
    await expect.poll(() => editor.cursor()).toMatchObject({ path: "src/auth.ts", line: 2, endLine: 3 });
    await chat.button("Open index.ts:1…").click();
    await editor.pick(/index\.ts/);
    await expect.poll(async () => (await editor.cursor())?.path).toMatch(/index\.ts$/);
    await editor.execute("workbench.action.closeAllEditors");
  });

  test("plain words go to a coordinator that has seen the chat, and its tasks answer in order", async () => {
    const tasks = ["models", "providers"].map((task) => ({ agent: "scout", task }));
    const coordinator = inTurns(callTool("task", { tasks }), "Both reported.");
    model.script = (request) => (request.tools.includes("task") ? coordinator(request) : `About ${request.firstUser}.`);
    const text = await chat.ask("Run 2 scouts in parallel");
    expect(text).toMatch(/1\. scout.*About models.*Done.*2\. scout.*About providers.*Done.*Both reported.*4 turns/s);
    const [first, ...others] = model.requests;
    expect(first!.tools.toSorted()).toEqual(["create_subagent", "task"]);
    expect(first!.system).toMatch(/\/run scout find the login.*It signs in src\/auth\.ts:2-3/s);
    expect(others.filter(({ system }) => system.includes("find the login"))).toHaveLength(1);
    await editor.screenshot("chat-plain-words");
  });

  test("Stop cancels the whole tree", async () => {
    const tasks = ["one", "two"].map((task) => ({ agent: "scout", task }));
    model.script = ({ tools }) => (tools.includes("task") ? callTool("task", { tasks }) : { chunks: [never] });
    await chat.send("Look twice");
    await expect.poll(() => model.requests.length).toBe(3);
    await expect.poll(() => chat.last.innerText()).toMatch(/0\sof\s2\stasks\sfinished/);
    await chat.stop.click();
    await Promise.all(model.requests.slice(1).map(({ aborted }) => aborted));
    expect(await chat.ask("/show")).toMatch(/scout: Cancelled.*scout: Cancelled.*coordinator: Cancelled/s);
    expect(model.requests).toHaveLength(3);
  });

  test("a mistake shows the usage and the nearest name, and costs nothing", async () => {
    await chat.clear();
    expect(await chat.ask("/run scuot look")).toMatch(/Did you mean scout\?.*Usage: \/run <agent> <task>/s);
    expect(await chat.ask("/rnu scout look")).toContain("Did you mean /run");
    expect(await chat.ask("/rm planer")).toContain("Did you mean planner?");
    expect(model.requests).toEqual([]);
  });

  test("attachments go into a chain's tasks", async () => {
    model.script = ({ index }) => `Reply ${index}.`;
    await editor.evaluate(({ vscode }) => {
      const file = (path: string) => vscode.Uri.joinPath(vscode.workspace.workspaceFolders![0]!.uri, path);
      const range = { startLineNumber: 2, startColumn: 1, endLineNumber: 3, endColumn: 1 };
      const attachFiles = [file("src/a/index.ts"), { uri: file("src/auth.ts"), range }];
      return vscode.commands.executeCommand("workbench.action.chat.open", { attachFiles });
    });
    expect(await chat.ask("/chain scout look -> planner")).toMatch(/Reply 0.*2\. planner.*Reply 1/s);
    const [first, second] = model.requests.map(({ firstUser }) => firstUser);
    expect(first).toMatch(/^look\n\nAttached: src\/a\/index\.ts:1\n```typescript\nexport const a = 1;/);
    expect(first).toContain("src/auth.ts:2\n```typescript\n  const token = sign(user);\n```");
    expect(second).toMatch(/^Reply 0\./);
  });

  test("/prompt runs a pi template, which calls the tool subagent", async () => {
    const coordinator = inTurns(callTool("subagent", { agent: "scout", task: "TODOs" }), "Over.");
    model.script = (request) => (request.tools.includes("task") ? coordinator(request) : "None left.");
    expect(await chat.ask("/prompt hunt old TODOs")).toMatch(/None left.*Over/s);
    expect(model.requests[0]!.firstUser).toBe("Have scout hunt old TODOs");
  });

  test("/review hands the reviewer the uncommitted work", async () => {
    repo.write({ "src/b/index.ts": "export const b = 2 / 0;\n", "package-lock.json": "{}" });
    expect(await chat.ask("/review mind the arithmetic")).toMatch(
      /Review the uncommitted changes.*reviewer: Done.*Skipped 1 file: package-lock/s,
    );
    expect(model.requests[0]!.firstUser).toContain("2 / 0");
    expect(model.requests[0]!.firstUser).toContain("mind the arithmetic");
  });

  test("plain words can make an agent, which /rm deletes", async () => {
    const agent = { name: "todo-hunter", description: "Hunts TODOs", instructions: "Hunt.", tools: ["grep"] };
    model.script = inTurns(callTool("create_subagent", agent), "Made it.");
    expect(await chat.ask("make an agent that hunts TODOs")).toContain("Made it.");
    expect(await chat.ask("/list todo-hunter")).toMatch(/Hunts TODOs.*Tools: grep/s);
    await chat.send("/rm todo-hunter");
    await editor.modal("Move to Trash");
    await editor.modal("Delete Permanently");
    expect(await chat.finished()).toContain("Deleted");
    expect(existsSync(repo.path(".pi/agents/todo-hunter.md"))).toBe(false);
  });

  test("/new makes an agent, and /edit opens it", async () => {
    await chat.send("/new linter");
    await editor.pick("Blank");
    await editor.pick("Project");
    expect(await chat.finished()).toMatch(/Created.*linter\.md/s);
    await editor.execute("workbench.action.closeAllEditors");
    expect(await chat.ask("/edit linter")).toContain("Opened");
    expect(await editor.cursor()).toMatchObject({ path: ".pi/agents/linter.md" });
    await editor.execute("workbench.action.closeAllEditors");
  });

  test.for([
    ["/parallel scout one | planner two", /1\. scout: one.*scout: Done.*2\. planner: two.*planner: Done/s, 2],
    ["/workflow scout-and-plan a limit", /scout: Done.*planner: Done/s, 2],
    ["/scout-and-plan a limit", /scout: Done.*planner: Done/s, 2],
    ["/implement-and-review a limit", /worker: Done.*reviewer: Done.*worker: Done/s, 3],
  ] as const)("%s runs its agents", async ([prompt, reply, requests]) => {
    await chat.clear();
    expect(await chat.ask(prompt)).toMatch(reply);
    expect(model.requests).toHaveLength(requests);
  });

  test("a run from elsewhere stays out of chat until it is sent there", async () => {
    await chat.clear();
    model.script = () => "Said elsewhere.";
    const { id } = await editor.evaluate(async ({ api }) => (await api()).run({ agent: "planner", task: "Plan" }));
    expect(await chat.last.count()).toBe(0);
    await editor.execute("subagent.sendToChat", { dispatchId: id });
    expect(await chat.finished()).toMatch(/Said elsewhere.*planner: Done/s);
    await chat.button("Show Run").click();
    await editor.webview("text=Said elsewhere.");
  });

  test("/stats counts the coordinator too, and can be reset", async () => {
    expect(await chat.ask("/stats")).toMatch(/coordinator: \$0\.\d+ · \d+ tokens · 4 runs \(3 done\)/);
    await editor.theme("light");
    await editor.screenshot("chat-stats");
    expect(await chat.ask("/stats reset")).toContain("No agent has run");
  });

  test("a workflow runs on the pi model that was opted in and picked, and says how each step ended", async () => {
    await editor.command("Subagent: Select pi Models for Chat");
    await editor.pick("scripted/small");
    await editor.quickInput.getByRole("button", { name: "OK" }).click();
    const offered = () => editor.evaluate(async ({ vscode }) => (await vscode.lm.selectChatModels()).length);
    await expect.poll(offered).toBe(2);

    const report =
      "## Key Code\n1. For $5, a < b and a stray `:\n   ```ts\n   sign[0](user);\n   ```\n2. Then **src/auth.ts:3**.";
    model.script = ({ index }) => (index === 0 ? report : { status: 400, message: "Out of credit" });
    const text = await chat.ask("/implement a limit", { modelSelector: { vendor: "pi", id: "scripted/small" } });
    await editor.screenshot("chat-workflow");
    expect(text).toMatch(
      /For \$5, a < b and a stray `:.*scout: Done.*planner: Failed.*Out of credit.*Retry.*worker: Skipped/s,
    );
    expect(await chat.anchors.allInnerTexts()).toEqual(["auth.ts:3"]);
    expect(model.requests.map((request) => request.model)).toEqual(["small", "small"]);
  });
});

/** Its model calls its tool, and then says what the tool answered. */
const SUPPLIER = {
  "package.json": {
    name: "supplier",
    main: "main.cjs",
    activationEvents: ["*"],
    contributes: {
      languageModelChatProviders: [{ vendor: "supplier", displayName: "Supplier" }],
      languageModelTools: [
        {
          name: "weather",
          displayName: "Weather",
          modelDescription: "Tells the weather",
          inputSchema: { type: "object", properties: { city: { type: "string" } } },
        },
      ],
    },
  },
  "main.cjs": `
    const vscode = require("vscode");
    exports.activate = () => {
      const changed = new vscode.EventEmitter();
      const models = [];
      vscode.commands.registerCommand("supplier.offer", () => {
        const limits = { maxInputTokens: 100000, maxOutputTokens: 1000, capabilities: { toolCalling: true } };
        models.push({ id: "echo", name: "Echo", family: "echo", version: "1", isUserSelectable: true, ...limits });
        changed.fire();
      });
      vscode.lm.registerLanguageModelChatProvider("supplier", {
        onDidChangeLanguageModelChatInformation: changed.event,
        provideLanguageModelChatInformation: () => models,
        provideTokenCount: async () => 1,
        async provideLanguageModelChatResponse(_model, messages, { tools }, progress) {
          const result = messages.at(-1).content.find((part) => part instanceof vscode.LanguageModelToolResultPart);
          const role = /You are the \\w+/.exec(messages[0].content[0].value)?.[0];
          if (result || !tools.some(({ name }) => name === "weather"))
            progress.report(new vscode.LanguageModelTextPart(role + ". Heard: " + result?.content[0].value));
          else progress.report(new vscode.LanguageModelToolCallPart("call-1", "weather", { city: "Oslo" }));
        },
      });
      vscode.lm.registerTool("weather", {
        prepareInvocation: () => ({ confirmationMessages: { title: "Look outside?", message: "It may be cold." } }),
        invoke: ({ input }) => new vscode.LanguageModelToolResult([new vscode.LanguageModelTextPart("snow in " + input.city)]),
      });
    };`,
};

describe("with no pi login", () => {
  beforeAll(async () => {
    const files = { "agents/forecaster.md": "---\ndescription: d\ntools: weather\n---\nYou are the forecaster." };
    const home = createPiHome(undefined, { files });
    editor = await openEditor({ folder: createRepo(FILES).dir, home, extensions: [SUPPLIER] });
    chat = chatOf(editor);
  });
  afterAll(() => editor?.close());

  test("a chat that is first opened long after start-up still gets a model", async () => {
    await editor.evaluate(async ({ vscode }) => (await vscode.lm.selectChatModels()).length);
    await chat.open("pi's default model");
    expect(await chat.ask("/show")).toContain("Nothing has run in this window yet.");
  });

  test("so does one in the next folder, where a request is pasted and sent at once", async () => {
    await editor.evaluate(({ vscode }, folder) => {
      void vscode.commands.executeCommand("vscode.openFolder", vscode.Uri.file(folder), { forceReuseWindow: true });
    }, createRepo(FILES).dir);
    await editor.reconnect();
    await editor.evaluate(async ({ vscode, api }) => (await api(), (await vscode.lm.selectChatModels()).length));
    expect(await editor.page.locator(".interactive-input-part").count()).toBe(0);
    await editor.execute("workbench.action.chat.open");
    await editor.page.keyboard.insertText("@subagent /show ");
    await editor.page.keyboard.press("Enter");
    expect(await chat.finished()).toContain("Nothing has run in this window yet.");
  });

  test("the user is led to a login", async () => {
    expect(await chat.ask("/run scout look")).toMatch(/not logged in.*Log In to pi/s);
    expect(await chat.button("Use an Editor Model").count()).toBe(0);
  });

  test("a child runs on the picker's model and calls another extension's tool, with its confirmation", async () => {
    await editor.execute("supplier.offer");
    await chat.send("/run forecaster go", { modelSelector: { vendor: "supplier", id: "echo" } });
    expect(await editor.modal("Yes")).toContain("It may be cold.");
    expect(await chat.finished()).toMatch(
      /You are the forecaster\. Heard: snow in Oslo.*vscode\/echo.*2 turns.*\(estimated\) · cost unknown/s,
    );

    await chat.send("/run forecaster again");
    await editor.modal("Cancel");
    expect(await chat.finished()).toContain("The user did not allow this call of weather");
  });

  test("an editor model is offered in place of a login, and the request is then sent again", async () => {
    await chat.ask("/run scout look", { modelSelector: { vendor: "pi" } });
    await chat.button("Use an Editor Model").click();
    await editor.pick("vscode/echo");
    await expect.poll(() => chat.last.innerText()).toMatch(/You are the scout.*scout: Done/s);
  });

  test("run_subagents asks before an agent that can write, and not before one that reads", async () => {
    const invoke = (agent: string) =>
      editor.evaluate(async ({ vscode }, name) => {
        const options = { input: { agent: name, task: "Go" }, toolInvocationToken: undefined };
        return ((await vscode.lm.invokeTool("run_subagents", options)).content[0] as { value: string }).value;
      }, agent);
    expect(await invoke("scout")).toContain("## scout: ok");
    const writing = invoke("worker");
    expect(await editor.modal("Yes")).toContain("may edit files");
    expect(await writing).toContain("## worker: ok");
  });
});
